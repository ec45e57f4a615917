"""NumPy arrays as images, in and out."""

import itertools

import numpy as np

from tests.media.harness import MediaTest, noise

FLOAT_COPY = "(float image)img > main > img {}"


class NpyImages(MediaTest):
    def array(self, name, cells):
        np.save(self.folder / name, cells)
        return name

    def loaded(self, name):
        return np.load(self.folder / name)

    def assert_same(self, name, wanted):
        got = self.loaded(name)
        self.assertEqual((got.dtype, got.shape), (wanted.dtype, wanted.shape))
        np.testing.assert_array_equal(got, wanted)

    def test_every_layout_is_read(self):
        pixels = noise(5, 7, 4)
        kinds = {
            "u1": 1,
            "<u2": 257,
            ">u2": 257,
            "<f2": 1 / 255,
            "<f4": 1 / 255,
            ">f4": 1 / 255,
            "<f8": 1 / 255,
        }
        cases = list(itertools.product(kinds.items(), (1, 3, 4), "CF"))
        for k, ((kind, scale), channels, order) in enumerate(cases):
            self.array(f"in{k + 1}.npy", (pixels[..., :channels].squeeze() * scale).astype(kind, order=order))
        self.copy("in%d.npy", "out%d.npy")
        for k, case in enumerate(cases):
            with self.subTest(case):
                wanted = pixels[..., :3] if case[1] > 1 else pixels[..., :1].repeat(3, axis=2)
                alpha = pixels[..., 3] if case[1] == 4 else np.full((5, 7), 255)
                self.assert_near(self.loaded(f"out{k + 1}.npy") / 257, np.dstack([wanted, alpha]), 0.07)

    def test_integers_come_back_as_they_were(self):
        for kind, shape in itertools.product(("u1", "u2"), ((5, 7), (5, 7, 3), (5, 7, 4), (1, 1, 3), (4, 3))):
            with self.subTest(kind, shape=shape):
                cells = np.random.default_rng(1).integers(np.iinfo(kind).max + 1, size=shape, dtype=kind)
                self.assertEqual(self.copy(self.array("in.npy", cells), "out.npy"), "")
                self.assert_same("out.npy", cells)

    def test_to_and_from_other_formats(self):
        pixels = noise(5, 7, 4).astype("u1")
        self.copy(self.save("in.png", pixels), "out.npy")
        self.assert_same("out.npy", pixels)
        self.copy("out.npy", "back.png")
        self.assert_near(self.load("back.png", "RGBA"), pixels)
        self.copy(self.save("grey.png", pixels[..., 2:]), "out.npy")
        self.assert_same("out.npy", pixels[..., [2, 2, 2, 3]])

    def test_masks_and_single_channels(self):
        self.copy(self.array("in.npy", np.eye(3, dtype=bool)[..., None]), "out.npy")
        self.assert_same("out.npy", 255 * np.eye(3, dtype="u1"))
        self.vpi("-e", "p.R = 9", "in.npy", "out.npy")
        self.assertEqual(self.loaded("out.npy")[0].tolist(), [[9, 255, 255], [9, 0, 0], [9, 0, 0]])

    def test_only_a_float_image_keeps_what_lies_outside(self):
        cells = np.float32([[[-1, 0.25, 4], [np.inf, np.nan, 1]]])
        self.assertIn(
            "in.npy: values outside 0 to 1 are clamped", self.copy(self.array("in.npy", cells), "a.npy")
        )
        self.assert_same("a.npy", np.uint16([[[0, 16384, 65535], [65535, 0, 65535]]]))
        self.assertEqual(self.vpi(self.write("copy.vp", FLOAT_COPY), "in.npy", "b.npy")[1], "")
        self.assert_same("b.npy", cells)
        self.copy("--float", self.array("grey.npy", cells[..., 0]), "c.npy")
        self.assert_same("c.npy", cells[..., 0])

    def test_a_float_image_of_eight_bit_input(self):
        self.vpi(
            "--float",
            "-e",
            "p = p * 2 - 255",
            self.array("in.npy", np.uint8([[[0, 255, 255, 255]]])),
            "out.npy",
        )
        self.assert_same("out.npy", np.float32([[[-1, 1, 1, 1]]]))

    def test_an_array_input_is_still_an_array(self):
        script = self.write("size.vp", "(array)a > main { print(a.size(0), a[2, 0, 0]); }")
        self.assertEqual(self.vpi(script, self.array("in.npy", np.float32([[[1, 2, 3]]])))[0], "3 3\n")

    def test_what_is_no_image_is_refused(self):
        for cells, saying in [
            (np.zeros(5, "u1"), "its shape is (5), but an image's is (height, width) or"),
            (np.zeros((3, 8, 9), "u1"), "its shape is (3, 8, 9)"),
            (np.zeros((8, 9, 2), "f4"), "its shape is (8, 9, 2)"),
            (np.zeros((2, 8, 9, 3), "u1"), "its shape is (2, 8, 9, 3)"),
            (np.zeros((8, 9), "i8"), "its cells are int64, but an image's are uint8"),
            (np.zeros((8, 9), "u4"), "its cells are uint32"),
            (np.zeros((8, 9), "c8"), "its cells must be"),
            (np.zeros((0, 9), "u1"), "the array is empty"),
            (np.zeros((1, 70000), "u1"), "70000x1 is too large"),
        ]:
            with self.subTest(saying):
                self.refused(self.array("in.npy", cells), "out.png", saying=f"in.npy: {saying}")
        whole = self.read(self.array("in.npy", np.zeros((8, 9), "u2")))
        self.refused(self.put("in.npy", whole[:-1]), "out.png", saying="in.npy: cut short")
        self.refused(self.put("in.npy", whole[:20]), "out.png", saying="in.npy: its header is damaged")
