"""Includes run one way, as docs/architecture.md says."""

import re
import unittest

from tests.cli.harness import ROOT

INNER = ("rt/eval/", "rt/clip/", "rt/schedule/", "rt/jit/", "rt/device/", "rt/text/")
CLIENTS = ("rt/media/", "rt/job/", "repl/", "src/")


def includes(*folders):
    """Each source file in the folders, with each header that it includes."""
    return {
        (str(path.relative_to(ROOT)), header)
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cpp")
        for header in re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE)
    }


def reaching(folders, *prefixes):
    return {(path, header) for path, header in includes(*folders) if header.startswith(prefixes)}


class Layers(unittest.TestCase):
    def test_no_layer_includes_one_above_it(self):
        layers = ["lang/", "rt/", "repl/", "src/"]
        for place, layer in enumerate(layers[:-1]):
            self.assertEqual(reaching([layer], *layers[place + 1 :]), set())

    def test_the_library_knows_no_files(self):
        inside = {pair for pair in reaching(["rt"], *CLIENTS) if not pair[0].startswith(CLIENTS)}
        self.assertEqual(inside, set())
        self.assertEqual(reaching(["rt/media"], "rt/job/"), set())

    def test_clients_come_in_through_the_api(self):
        # The GPU's decoder shares the driver and a kernel with the runtime.
        decoder = {
            ("rt/media/read/nvdec.c", "rt/device/cuda_api.h"),
            ("rt/media/resident.c", "rt/device/utility_kernels.h"),
        }
        self.assertEqual(reaching(CLIENTS, *INNER), decoder)

    def test_front_ends_call_nothing_behind_the_api(self):
        # host.h brings in these headers for the sake of codecs, which share frames with the runtime.
        call = re.compile(r"\b(?:device|gpu|jit|pool|scheduler|memory)_\w*\(")
        inner = {
            name
            for folder in INNER
            for path in (ROOT / folder).glob("*.h")
            for name in call.findall(path.read_text())
        }
        self.assertIn("gpu_start(", inner)
        found = {
            (path.name, name)
            for folder in ("rt/job", "repl", "src")
            for path in (ROOT / folder).rglob("*.c")
            for name in call.findall(path.read_text())
            if name in inner
        }
        self.assertEqual(found, set())

    def test_plug_ins_need_only_the_public_header(self):
        found = {header for _, header in reaching(["src/python", "src/vapoursynth"], "rt/", "lang/")}
        self.assertEqual(found, {"rt/api/vplang.h"})

    def test_only_media_knows_ffmpeg(self):
        found = {path for path, _ in reaching(["lang", "rt", "repl", "src"], "libav", "libsw")}
        self.assertTrue(found)
        self.assertEqual({path for path in found if not path.startswith("rt/media/")}, set())
