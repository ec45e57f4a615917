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
