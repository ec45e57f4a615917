"""--emit and --explain, on the filter that docs/architecture.md follows."""

import re
from pathlib import Path

from tests.cli.harness import CommandTest

PAGE = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
SECTION = PAGE.split("## A filter from source to C")[1].split("\n## ")[0]
SOURCE, IR, EXPLANATION, LOOPS, VECTORS, STRIPS = re.findall(r"^```\w*\n(.*?)^```", SECTION, re.M | re.S)


def unnumbered(text):
    return [
        re.sub(r"(%|\b[svt]|\b(?:img|across)\.|strips \+ )\d+", r"\1", line).strip()
        for line in text.splitlines()
    ]


class Listings(CommandTest):
    def assert_shows(self, wanted, *options):
        """The lines are there, in this order, whatever numbers their values have."""
        lines = iter(unnumbered(self.vpi(*options, self.write("two.vp", SOURCE))[0]))
        self.assertTrue(wanted.strip())
        for line in unnumbered(wanted):
            self.assertIn(line, lines)

    def test_the_ir(self):
        self.assert_shows(IR, "--emit=ir")

    def test_the_explanation(self):
        self.assert_shows(EXPLANATION, "--explain")

    def test_the_loop_ir(self):
        nodes = [
            line.strip().split("  ")[0] for line in LOOPS.splitlines() if not line.strip().startswith("loop")
        ]
        self.assert_shows("\n".join(nodes), "--emit=loops")

    def test_the_c(self):
        self.assert_shows(STRIPS + VECTORS, "--emit=c")
