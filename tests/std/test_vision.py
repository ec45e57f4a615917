"""The filters of std for vision, against OpenCV and NumPy."""

import cv2
import numpy as np

from tests.std import footage
from tests.std.harness import FilterTest, as_rgb, scene

PHOTO = scene()
GREY = PHOTO[..., 1].copy()
SMOOTH = cv2.GaussianBlur(PHOTO, (0, 0), 1.5)
SPECKS = np.random.default_rng(4).uniform(size=(40, 53))
CLAMP = {"borderType": cv2.BORDER_REPLICATE}


class Pyramids(FilterTest):
    def test_down_and_up(self):
        # OpenCV has no border that repeats for these, so it is given one.
        padded = cv2.copyMakeBorder(PHOTO, 4, 4, 4, 4, cv2.BORDER_REPLICATE)
        self.assert_close(self.apply("PyramidDown", PHOTO), cv2.pyrDown(padded)[2:-2, 2:-2])
        self.assert_close(self.apply("PyramidUp", PHOTO), cv2.pyrUp(padded)[8:-8, 8:-8])

    def test_lists(self):
        body = "l = LaplacianPyramid(img, 3); g = Pyramid(img, 3); a = l[0].G; b = g[2].G; c = Collapse(l).G;"
        detail, coarse, whole = self.compute(body, "a, b, c", img=PHOTO)
        half = cv2.pyrDown(GREY.astype(float))
        self.assert_close(detail[4:-4, 4:-4], (GREY - cv2.pyrUp(half)[:61, :97])[4:-4, 4:-4], 1e-3)
        self.assert_close(coarse[2:-2, 2:-2], cv2.pyrDown(half)[2:-2, 2:-2], 1e-3)
        self.assert_close(whole, GREY, 1e-3)

    def test_integral(self):
        self.assert_close(self.compute("a = Integral(img);", "a", img=GREY)[0], cv2.integral(GREY))


class Smoothing(FilterTest):
    def test_guided(self):
        guide = scene(3)
        for radius in 2, 9:

            def box(a, side=2 * radius + 1):
                return cv2.blur(a, (side, side), **CLAMP)

            p, g = PHOTO.astype(float), guide.astype(float)
            gain = (box(g * p) - box(g) * box(p)) / (box(g * g) - box(g) ** 2 + 15**2)
            wanted = box(gain) * g + box(box(p) - gain * box(g))
            self.assert_close(self.apply(f"Guided({radius}, 15)", PHOTO, guide), wanted.clip(0, 255), 0.52)

    def test_nl_means(self):
        # OpenCV mirrors at the edges, and rounds its distances and weights.
        ours = self.apply("NlMeans(14, 2, 3)", PHOTO)[5:-5, 5:-5].astype(int)
        wanted = cv2.fastNlMeansDenoising(PHOTO, None, 14, 5, 7)[5:-5, 5:-5]
        self.assert_close(ours, wanted, 3)
        self.assertLess(np.abs(ours - wanted).mean(), 0.2)


class Warps(FilterTest):
    def test_perspective(self):
        corners = np.float32([[0, 0], [96, 0], [96, 60], [0, 60]])
        places = np.float32([[5, 8], [70, -3], [85, 55], [-4, 44]])
        body = "img = Warp(img, Homography(from, to), width = 80, height = 50);"
        ours = self.compute(body, "img", img=SMOOTH, **{"from": corners, "to": places})[0]
        matrix = cv2.getPerspectiveTransform(corners, places)
        wanted = cv2.warpPerspective(SMOOTH, matrix, (80, 50), borderMode=cv2.BORDER_REPLICATE)
        self.assert_close(ours, wanted, 2)

    def test_by_a_flow(self):
        body = "(array)d[img]; c@d { c = vec2(c.y / 8.0, -c.x / 16.0); } img = Warp(img, flow = d);"
        y, x = np.mgrid[:61, :97].astype(np.float32)
        wanted = cv2.remap(PHOTO, x + y / 8, y - x / 16, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        self.assert_close(self.compute(body, "img", img=PHOTO)[0], wanted, 1)

    def test_flow(self):
        second = cv2.GaussianBlur(
            np.random.default_rng(5).integers(0, 256, (120, 160), np.uint8), (0, 0), 1.5
        )
        first, truth = footage.flowing(second, 5)
        error = footage.flow_error(self.compute("d = Flow(a, b);", "d", a=first, b=second)[0], truth)
        self.assertLess(error, min(footage.flow_error(footage.farneback(first, second), truth), 0.5))


class Shapes(FilterTest):
    def test_components(self):
        for share, diagonal in (0.4, 1), (0.58, 0), (0, 1), (1, 1):
            mask = (share > SPECKS).astype(np.uint8) * 255
            labels, stats = self.compute(f"img > Components({diagonal}) > {{a, b}};", "a, b", img=mask)
            count, theirs, boxes, centres = cv2.connectedComponentsWithStatsWithAlgorithm(
                mask, 4 + 4 * diagonal, cv2.CV_32S, cv2.CCL_WU
            )
            self.assert_close(labels, theirs)
            self.assertEqual(len(stats), count)
            np.testing.assert_allclose(stats[1:], np.hstack([boxes, centres])[1:])

    def test_distance(self):
        for share in 0.002, 0.05, 0.7:
            mask = (share < SPECKS).astype(np.uint8) * 255
            wanted = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            self.assert_close(self.compute("a = Distance(img);", "a", img=mask)[0], wanted, 1e-4)
        for width in 1, 2, 5, 6, 9:
            mask = (SPECKS[:, :width] > 0.3).astype(np.uint8) * 255
            wanted = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            self.assert_close(
                self.compute("a = Distance(img);", "a", img=mask)[0].reshape(-1, width), wanted, 1e-4
            )
        white = np.full((3, 5), 255, np.uint8)
        self.assert_close(self.compute("a = Distance(img);", "a", img=white)[0], np.full((3, 5), 8))

    def test_corners(self):
        grey = cv2.copyMakeBorder(GREY, 4, 4, 4, 4, cv2.BORDER_CONSTANT, value=128)
        ours = self.compute("a = Corners(img, 60, 0.05, 6);", "a", img=grey)[0]
        wanted = cv2.goodFeaturesToTrack(grey, 60, 0.05, 6)[:, 0]
        self.assertTrue(5 < len(wanted) < 60)
        self.assert_close(ours[: len(wanted), :2], wanted)
        self.assertFalse(ours[len(wanted) :].any())

    def test_match_where_the_methods_disagree(self):
        image = np.full((9, 70), 100, np.uint8)
        image[2:5, 10:13], image[3, 11], image[5:8, 50:53] = 0, 60, 10
        script = self.script("""{a, b} > main {
            {a, b} > Match > {x, y, cost}; print(x, y, cost);
            {a, b} > Match(ABSOLUTE) > {x, y, cost}; print(x, y, cost); }""")
        out, _ = self.vpi(script, self.save("a.png", image), self.save("b.png", as_rgb(0 * image[:3, :3])))
        self.assertEqual(out, f"50 5 {27 * 10**2}\n10 2 {3 * 60}\n")


class Fourier(FilterTest):
    def test_any_size(self):
        for shape in (30, 64), (7, 97), (25, 22), (2, 1), (1, 1), (13,):
            a = np.random.default_rng(6).normal(size=shape).astype(np.float32)
            spectrum, back = self.compute("s = Fft(a); b = InverseFft(s);", "s, b", a=a)
            wanted = np.fft.fft2(np.atleast_2d(a))
            self.assert_close(spectrum, np.dstack([wanted.real, wanted.imag]), 1e-4)
            self.assert_close(back, np.atleast_2d(a), 1e-5)
