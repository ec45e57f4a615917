"""The sample notebook, in a real kernel, and the cell magic."""

import os
import tempfile
import unittest
from unittest import mock

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from tests.cli.harness import ROOT

SAMPLE = ROOT / "samples/filters.ipynb"


class Notebook(unittest.TestCase):
    def test_the_sample_and_the_magic(self):
        notebook = nbformat.read(SAMPLE, as_version=4)
        count = len(notebook.cells)
        extra = [
            "%%vp\nx > Bad > y {\n y = nope; }",
            "%%vp\nx > A > y { y = x + 1; }\nmain > n { n = A(2); }",
            "A(main())",
        ]
        notebook.cells += map(new_code_cell, extra)
        with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, HOME=home):
            NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=home)
        outputs = [output for cell in notebook.cells[:count] for output in cell.get("outputs", [])]
        self.assertEqual([output for output in outputs if output.output_type == "error"], [])
        self.assertEqual(sum("image/png" in output.get("data", {}) for output in outputs), 4)
        self.assertIn("(150, 90)", "".join(output.get("text", "") for output in outputs))
        bad, _, called = (cell.outputs for cell in notebook.cells[count:])
        self.assertRegex(bad[0].evalue, "^<cell>:3:6: error: ")
        self.assertEqual(called[0].data["text/plain"], "4")
