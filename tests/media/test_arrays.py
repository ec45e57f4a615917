"""Array files agree with NumPy."""

import numpy as np

from tests.media.harness import MediaTest

COPY = "(array)a > main > (array)a { }\n"


class Arrays(MediaTest):
    def test_npy_both_ways(self):
        self.write("copy.vp", COPY)
        cells = np.arange(120).reshape(2, 3, 4, 5) - 7
        for array in cells, cells.T, cells.astype(">f8") / 4, cells[0].astype("f2"), cells[0, 0] > 0:
            np.save(self.folder / "in.npy", array)
            self.vpi("copy.vp", "in.npy", "out.npy")
            result = np.load(self.folder / "out.npy")
            self.assertEqual(result.dtype, np.float32 if array.dtype.kind == "f" else np.int32)
            self.assert_near(result, array * 1)

    def test_csv_both_ways(self):
        self.write("copy.vp", COPY)
        array = np.random.default_rng(1).normal(size=(3, 4)).astype(np.float32)
        np.savetxt(self.folder / "in.csv", array, delimiter=",")
        self.vpi("copy.vp", "in.csv", "out.csv")
        self.assert_near(np.loadtxt(self.folder / "out.csv", np.float32, delimiter=","), array)

    def test_tables_as_windows_saves_them(self):
        self.write("copy.vp", COPY)
        # Long enough that characters and line ends fall across the pieces that are read.
        array = np.random.default_rng(2).integers(-999, 999, (3000, 3))
        rows = "".join("\t".join(map(str, row)) + "\r\n" for row in array)
        text = "größe\t€\ty\r\n" + rows.replace("-", "\u2013")
        for codec in "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252":
            with self.subTest(codec):
                self.put("in.csv", text.encode(codec))
                self.assertEqual(self.vpi("copy.vp", "in.csv", "out.npy"), ("", ""))
                self.assert_near(np.load(self.folder / "out.npy"), array)
                self.put("in.csv", (text + "1\tö\t3").encode(codec))
                said = self.vpi("copy.vp", "in.csv", "out.npy", status=1)[1]
                self.assertIn("in.csv:3002: column 2: `ö` is not a number", said)
