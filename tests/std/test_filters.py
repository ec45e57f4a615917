"""Each filter of std against OpenCV, FFmpeg, Pillow, or its definition in NumPy."""

import colorsys

import cv2
import numpy as np
from PIL import Image, ImageEnhance

from tests.std.harness import FilterTest, as_rgb, luma, scene

PHOTO = scene()
GREY = np.ascontiguousarray(PHOTO[..., 1])
NOISE = np.random.default_rng(2).integers(0, 256, (40, 53, 3), dtype=np.uint8)
DEEP = np.random.default_rng(3).integers(0, 65536, (20, 31, 3), dtype=np.uint16)
GLASS = np.dstack([PHOTO, scene(4)[..., 0]])
CLAMP = {"borderType": cv2.BORDER_REPLICATE}
ROUNDED = 0.501


def gaussian(image, sigma):
    side = 2 * int(np.ceil(3 * sigma)) + 1
    return cv2.GaussianBlur(image.astype(float), (side, side), sigma, **CLAMP)


def premultiply(image):
    return np.dstack([image[..., :3] * (image[..., 3:] / 255), image[..., 3]])


class Colour(FilterTest):
    def test_invert(self):
        self.assert_close(self.apply("Invert", PHOTO), self.through_ffmpeg("negate", PHOTO))

    def test_grey(self):
        self.assert_close(self.apply("Grey", PHOTO), as_rgb(luma(PHOTO)), ROUNDED)

    def test_gamma(self):
        self.assert_close(self.apply("Gamma(2.2)", NOISE), 255 * (NOISE / 255) ** (1 / 2.2), ROUNDED)
        self.assert_close(self.apply("Gamma(2)", DEEP), 65535 * (DEEP / 65535) ** 0.5, 0.55)

    def test_levels(self):
        wanted = 10 + 230 * np.clip((NOISE - 40.0) / 160, 0, 1) ** (1 / 0.8)
        self.assert_close(self.apply("Levels(40, 200, 0.8, 10, 240)", NOISE), wanted, ROUNDED)
        self.assert_close(self.apply("Levels", NOISE), NOISE)

    def test_hue(self):
        for degrees in (75, -400):
            hsv = [colorsys.rgb_to_hsv(*pixel) for pixel in NOISE.reshape(-1, 3).astype(float)]
            wanted = np.array([colorsys.hsv_to_rgb((h + degrees / 360) % 1, s, v) for h, s, v in hsv])
            self.assert_close(self.apply(f"Hue({degrees})", NOISE), wanted.reshape(NOISE.shape), ROUNDED)

    def test_saturation(self):
        for by in (0, 0.5, 1.6):
            wanted = np.array(ImageEnhance.Color(Image.fromarray(PHOTO)).enhance(by))
            self.assert_close(self.apply(f"Saturation({by})", PHOTO), wanted, 1)

    def test_histogram(self):
        self.vpi(self.script("img > main > a { a = Histogram(img); }"), self.save("in.png", GREY), "out.npy")
        self.assert_close(np.load(self.folder / "out.npy"), np.bincount(GREY.flat, minlength=256))

    def test_a_histogram_counts_floats_beyond_the_levels(self):
        text = "(float image)a[3, 1]; p@a { p = p.x ? 300 : -9; } n = Histogram(a); print(n[0], n[255]);"
        self.assertEqual(self.vpi(self.script(text))[0], "1 2\n")

    def test_equalize(self):
        # OpenCV rounds an exact half to even, which one level of this image meets.
        self.assert_close(self.apply("Equalize", GREY), as_rgb(cv2.equalizeHist(GREY)), 1)
        for grey in (GREY // 4 + 90, np.full((4, 4), 77, np.uint8)):
            self.assert_close(self.apply("Equalize", grey), as_rgb(cv2.equalizeHist(grey)))

    def test_equalize_keeps_chroma(self):
        result = self.apply("Equalize", PHOTO).astype(int)
        unclipped = ((result > 0) & (result < 255)).all(axis=2)
        self.assertGreater(unclipped.mean(), 0.5)
        self.assert_close(np.diff(result)[unclipped], np.diff(PHOTO.astype(int))[unclipped])

    def test_threshold(self):
        for grey in (GREY, scene(5)[..., 0].copy(), scene(6)[..., 2] // 3):
            for pipe, flags in (("Threshold(60)", 0), ("Threshold", cv2.THRESH_OTSU)):
                self.assert_close(self.apply(pipe, grey), as_rgb(cv2.threshold(grey, 60, 255, flags)[1]))

    def test_lut(self):
        rows = np.random.default_rng(7).uniform(0, 1, (6**3, 3))
        self.write("t.cube", "LUT_3D_SIZE 6\n" + "".join(f"{r:.6f} {g:.6f} {b:.6f}\n" for r, g, b in rows))
        # Greys, two equal channels and the corners fall on the faces between tetrahedra.
        image = np.vstack([NOISE, NOISE[..., [0, 0, 0]], NOISE[..., [0, 0, 1]], NOISE // 128 * 255])
        script = self.script("{img, (array)table} > main > img { img > Lut(table) > img; }")
        self.vpi(script, self.save("in.png", image), "t.cube", "out.png")
        self.assert_close(
            self.load("out.png"), self.through_ffmpeg("lut3d=t.cube:interp=tetrahedral", image), 1
        )

    def graded(self, head, rows):
        self.write("t.cube", head + "\n" + "".join(f"{r} {g} {b}\n" for r, g, b in rows))
        script = self.script("{img, (array)table} > main > img { img > Lut(table) > img; }")
        self.vpi(script, self.save("in.png", NOISE), "t.cube", "out.png")
        return self.load("out.png")

    def test_lut_of_curves(self):
        rows = np.random.default_rng(8).uniform(0, 1, (7, 3))
        for low, high in (0, 1), (-0.5, 2), (0.2, 0.7):
            inputs = 255 * np.linspace(low, high, 7)
            wanted = np.dstack([np.interp(NOISE[..., c], inputs, 255 * rows[:, c]) for c in range(3)])
            self.assert_close(
                self.graded(f"LUT_1D_SIZE 7\nLUT_1D_INPUT_RANGE {low} {high}", rows), wanted, 0.51
            )

    def test_lut_with_a_domain_or_video_range(self):
        corners = [(r, g, b) for b in (0, 1) for g in (0, 1) for r in (0, 1)]
        for keywords, wanted in {
            "DOMAIN_MIN 0 -1 0.25\nDOMAIN_MAX 2 1 0.75": (NOISE - [0, -255, 63.75]) / [2, 2, 0.5],
            "LUT_IN_VIDEO_RANGE": (NOISE * 876.0 + 64 * 255) / 1023,
            "LUT_OUT_VIDEO_RANGE": (NOISE * 1023.0 - 64 * 255) / 876,
            "LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE": NOISE,
        }.items():
            with self.subTest(keywords):
                self.assert_close(
                    self.graded("LUT_3D_SIZE 2\n" + keywords, corners), wanted.clip(0, 255), 0.51
                )


class Neighbourhoods(FilterTest):
    def test_blur(self):
        for radius in (0.6, 2, 25):
            self.assert_close(self.apply(f"Blur({radius})", PHOTO), gaussian(PHOTO, radius), 1)
        self.assert_close(self.apply("Blur(1.5)", DEEP), gaussian(DEEP, 1.5), 0.55)

    def test_blur_of_bytes_keeps_every_flat_level(self):
        levels = np.repeat(np.arange(256, dtype=np.uint8), 50)[None, :, None].repeat(3, 2)
        for radius in (1, 2.3, 7.9):
            self.assert_close(self.apply(f"Blur({radius})", levels)[:, 25::50], levels[:, 25::50])
            self.assert_close(self.apply(f"Blur({radius})", NOISE), gaussian(NOISE, radius), 1)

    def test_blur_follows_the_border(self):
        script = self.script("img > main > img { img.border = mirror; img > Blur(1) > img; }")
        self.vpi(script, self.save("in.png", NOISE), "out.png")
        wanted = cv2.GaussianBlur(NOISE.astype(float), (7, 7), 1, borderType=cv2.BORDER_REFLECT)
        self.assert_close(self.load("out.png"), wanted, 1)

    def test_wide_filters_follow_each_border(self):
        for border, mode in ("mirror", "symmetric"), ("wrap", "wrap"), ("#808080", "constant"):
            body = f"""img.border = {border}; a = Blur(img, 9); b = BoxBlur(img, 11); c = Erode(img, 11);
                d = Dilate(img, 30); e = Median(img, 5); f = vec3(BoxBlur(Floats(img), 11));"""
            ours = self.compute(body + "} (float image)img > Floats > img {", "a, b, c, d, e, f", img=PHOTO)
            fill = {"constant_values": 128} if mode == "constant" else {}
            wide = np.pad(PHOTO, [(30, 30), (30, 30), (0, 0)], mode, **fill)
            box = cv2.blur(wide.astype(float), (23, 23))
            ranks = (
                cv2.erode(wide, np.ones((23, 23))),
                cv2.dilate(wide, np.ones((61, 61))),
                cv2.medianBlur(wide, 11),
            )
            for result, wanted, within in zip(
                ours, (gaussian(wide, 9), box, *ranks, box), (1, 1, 0, 0, 0, 1e-3), strict=True
            ):
                self.assert_close(result, wanted[30:-30, 30:-30], within)

    def test_median_of_any_radius(self):
        # Larger than one of its tiles.
        image = np.dstack([scene(2, 300, 140)[..., :2], np.tile(NOISE[..., 0], (4, 6))[:140, :300]])
        for radius in (4, 5, 50):
            self.assert_close(self.apply(f"Median({radius})", image), cv2.medianBlur(image, 2 * radius + 1))

    def test_box_blur(self):
        for radius in (1, 4, 40):
            wanted = cv2.blur(PHOTO.astype(float), (2 * radius + 1,) * 2, **CLAMP)
            self.assert_close(self.apply(f"BoxBlur({radius})", PHOTO), wanted, 1)

    def test_sharpen(self):
        wanted = np.clip(PHOTO + 1.5 * (PHOTO - gaussian(PHOTO, 2)), 0, 255)
        self.assert_close(self.apply("Sharpen(1.5, 2)", PHOTO), wanted, 2)

    def test_median(self):
        for radius in (1, 2, 3):
            for image in (PHOTO, NOISE, NOISE // 128 * 255):
                self.assert_close(
                    self.apply(f"Median({radius})", image), cv2.medianBlur(image, 2 * radius + 1)
                )

    def test_deep_median(self):
        for radius in (1, 2, 3):
            padded = np.pad(DEEP, [(radius, radius)] * 2 + [(0, 0)], "edge")
            windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2, (0, 1))
            self.assert_close(self.apply(f"Median({radius})", DEEP), np.median(windows, (3, 4)))

    def test_bilateral(self):
        for radius, spread in ((2, 30), (5, 80)):
            wanted = cv2.bilateralFilter(PHOTO, 2 * radius + 1, spread, radius, **CLAMP)
            self.assert_close(self.apply(f"Bilateral({radius}, {spread})", PHOTO), wanted, 1)

    def test_erode_and_dilate(self):
        for radius in (1, 3):
            square = np.ones((2 * radius + 1,) * 2, np.uint8)
            self.assert_close(self.apply(f"Erode({radius})", PHOTO), cv2.erode(PHOTO, square))
            self.assert_close(self.apply(f"Dilate({radius})", PHOTO), cv2.dilate(PHOTO, square))

    def test_a_radius_of_zero_changes_nothing(self):
        for name in ("Blur", "BoxBlur", "Sharpen", "Median", "Bilateral", "Erode", "Dilate"):
            self.assert_close(self.apply(f"{name}(radius = 0)", NOISE), NOISE)

    def test_sobel(self):
        dx, dy = (cv2.Sobel(PHOTO, cv2.CV_64F, *order, **CLAMP) for order in ((1, 0), (0, 1)))
        self.assert_close(self.apply("Sobel(0.5)", PHOTO), np.minimum(np.hypot(dx, dy) / 2, 255), ROUNDED)

    def test_canny(self):
        for grey, low, high in ((GREY, 50, 150), (GREY, 20, 400), (NOISE[..., 0].copy(), 100, 800)):
            wanted = cv2.Canny(grey, low, high)
            self.assertGreater(wanted.sum(), cv2.Canny(grey, high, high).sum())
            self.assert_close(self.apply(f"Canny({low}, {high})", grey), as_rgb(wanted))

    def test_canny_follows_a_winding_edge_in_every_direction(self):
        y, x = np.mgrid[-62:63, -65:64]
        spiral = 40 + 25 * np.sin(np.hypot(x, y) / 2 - np.arctan2(y, x))
        spiral[60:64, 80:90] *= 3.5
        grey = spiral.astype(np.uint8)
        wanted = cv2.Canny(grey, 20, 300)
        self.assertGreater(wanted.sum(), 20 * cv2.Canny(grey, 300, 300).sum())
        self.assert_close(self.apply("Canny(20, 300)", grey), as_rgb(wanted))


class Compositing(FilterTest):
    def test_chroma_key(self):
        def chroma(image):
            return cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2YCrCb)[..., 1:]

        distance = np.linalg.norm(chroma(NOISE) - chroma(np.array([[[0, 177, 64]]])), axis=2)
        wanted = np.dstack([NOISE, 255 * np.clip((distance - 30) / 50, 0, 1)])
        self.assert_close(self.apply("ChromaKey(#00B140, 30, 50)", NOISE), wanted, 1)

    def test_default_key_takes_screens_and_leaves_people(self):
        screens = [(0, 255, 0), (0, 177, 64), (0, 128, 0), (90, 200, 100)]
        people = [(224, 172, 140), (90, 56, 37), (0, 0, 0), (255, 255, 255), (40, 60, 160)]
        result = self.apply("ChromaKey", np.array([screens + people], np.uint8))
        self.assertEqual(list(result[0, :, 3]), [0] * len(screens) + [255] * len(people))

    def test_despill(self):
        wanted = NOISE.copy()
        wanted[..., 1] = np.minimum(NOISE[..., 1], NOISE[..., ::2].max(axis=2))
        self.assert_close(self.apply("Despill", NOISE), wanted)

    def test_blend(self):
        other = scene(8)
        self.assert_close(self.apply("Blend(0.3)", PHOTO, other), 0.7 * PHOTO + 0.3 * other, ROUNDED)

    def test_mask(self):
        other, mask = scene(8), scene(9)
        wanted = PHOTO + (other.astype(float) - PHOTO) * mask / 255
        self.assert_close(self.apply("Mask", PHOTO, other, mask), wanted, ROUNDED)

    def test_overlay(self):
        under = scene(9, 120, 50)
        for x, y in ((0, 0), (40, -20), (-30, 7), (500, 0)):
            wanted = Image.fromarray(under)
            wanted.paste(Image.fromarray(GLASS), (x, y), Image.fromarray(GLASS))
            self.assert_close(self.apply(f"Overlay({x}, {y})", under, GLASS), np.array(wanted), 1)
        self.assert_close(self.apply("Overlay(opacity = 0.25)", NOISE, ~NOISE), 63.75 + NOISE / 2, ROUNDED)


class Geometry(FilterTest):
    def test_resize_by_area(self):
        for size in ((40, 25), (96, 7), (1, 1)):
            wanted = cv2.resize(PHOTO.astype(float), size, interpolation=cv2.INTER_AREA)
            self.assert_close(self.apply(f"Resize({size[0]}, {size[1]}, AREA)", PHOTO), wanted, 1)
        for by in (2, 4):
            wanted = PHOTO[:60, :96].reshape(60 // by, by, -1, by, 3).mean((1, 3))
            self.assert_close(self.apply(f"Resize({96 // by}, 0, AREA)", PHOTO[:60, :96]), wanted, ROUNDED)
        self.assert_close(self.apply("Resize(194, method = AREA)", PHOTO), PHOTO.repeat(2, 0).repeat(2, 1))

    def test_resize_by_cubic_and_lanczos(self):
        planes = [Image.fromarray(PHOTO[..., k].astype(np.float32)) for k in range(3)]
        for name in ("BICUBIC", "LANCZOS"):
            for size in ((40, 25), (211, 100), (150, 9), (97, 61), (2, 1)):
                wanted = np.dstack([plane.resize(size, getattr(Image, name)) for plane in planes])
                result = self.apply(f"Resize({size[0]}, {size[1]}, {name})", PHOTO)
                self.assert_close(result, np.clip(wanted, 0, 255), 1.3)

    def test_resize_keeps_the_shape(self):
        self.assertEqual(self.apply("Resize(height = 30)", PHOTO).shape, (30, 48, 3))

    def test_cover(self):
        for size, middle in (((30, 30), PHOTO[:, 18:79]), ((40, 10), PHOTO[18:42])):
            wanted = cv2.resize(middle.astype(float), size, interpolation=cv2.INTER_AREA)
            self.assert_close(self.apply(f"Cover({size[0]}, {size[1]}, AREA)", PHOTO), wanted, 1)

    def test_crop_flip_and_turn(self):
        for pipe, graph in {
            "Crop(5, 9, 30, 20)": "crop=30:20:5:9",
            "FlipX": "hflip",
            "FlipY": "vflip",
            "Turn": "transpose=clock",
            "Turn(2)": "hflip,vflip",
            "Turn(-1)": "transpose=cclock",
            "Turn(4)": "null",
        }.items():
            with self.subTest(pipe):
                self.assert_close(self.apply(pipe, GLASS), self.through_ffmpeg(graph, GLASS))

    def test_rotate(self):
        smooth = cv2.GaussianBlur(PHOTO, (0, 0), 1)
        matrix = cv2.getRotationMatrix2D((48, 30), -25, 1)
        wanted = cv2.warpAffine(smooth.astype(float), matrix, (97, 61), borderValue=(128, 0, 128))
        # OpenCV rounds positions to 1/32 of a pixel, which shows where the picture meets the fill.
        result = self.apply("Rotate(25, #purple)", smooth)
        self.assert_close(result, wanted, 5)
        self.assertLess(np.abs(result - wanted).mean(), 0.3)


class AnyImage(FilterTest):
    SMOOTH = (
        "Hue(9) | Levels(9, 240) | Blur | BoxBlur | Bilateral | Dilate | Resize(60, 0, LANCZOS) | Rotate(9)"
    )

    def test_deep_input_gives_the_same_picture(self):
        deep = GREY.astype(np.uint16) * 257
        for pipe, within in ((self.SMOOTH, 3), ("Canny", 0), ("Threshold", 0), ("Equalize", 0)):
            self.assert_close(self.apply(pipe, deep) / 257, self.apply(pipe, GREY), within)

    def test_one_pixel(self):
        dot = np.array([[[9, 99, 199]]], np.uint8)
        pipe = "Blur | Median(3) | Bilateral | Equalize | Resize(5, 3) | Cover(1, 1) | Turn | Rotate(30)"
        self.assert_close(self.apply(pipe, dot), dot)
        self.assert_close(self.apply("Canny | DrawLines(HoughLines(in0))", dot), 0 * dot)


class Alpha(FilterTest):
    def assert_looks_like(self, result, premultiplied, within):
        self.assert_close(premultiply(result), np.clip(premultiplied, 0, 255), within)

    def test_blurs(self):
        self.assert_looks_like(self.apply("Blur", GLASS), gaussian(premultiply(GLASS), 2), 2)
        self.assert_looks_like(self.apply("BoxBlur", GLASS), cv2.blur(premultiply(GLASS), (3, 3), **CLAMP), 2)
        self.assert_looks_like(self.apply("Blur(9)", GLASS), gaussian(premultiply(GLASS), 9), 2)
        wanted = cv2.blur(premultiply(GLASS), (19, 19), **CLAMP)
        self.assert_looks_like(self.apply("BoxBlur(9)", GLASS), wanted, 2)
        self.assert_looks_like(self.apply("BoxBlur(9)", GLASS.astype(np.uint16) * 257) / 257, wanted, 0.1)

    def test_resize(self):
        wanted = cv2.resize(premultiply(GLASS), (40, 25), interpolation=cv2.INTER_AREA)
        self.assert_looks_like(self.apply("Resize(40, 25, AREA)", GLASS), wanted, 2)

    def test_overlay(self):
        under = GLASS[::-1].copy()
        under[:20, :, 3] = 0
        wanted = np.array(Image.alpha_composite(Image.fromarray(under), Image.fromarray(GLASS)))
        self.assert_close(self.apply("Overlay", under, GLASS), wanted, 1)

    def test_others_keep_it(self):
        pipe = "Hue(9) | Equalize | Sharpen | Median | Median(2) | Median(3) | Bilateral | Erode | Denoise"
        self.assert_close(self.apply(pipe, GLASS)[..., 3], GLASS[..., 3])


class Time(FilterTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(10)
        self.frames = [(PHOTO + random.integers(-9, 10, PHOTO.shape)).astype(np.uint8) for _ in range(7)]
        for k, frame in enumerate(self.frames):
            frame[40:50, 6 * k : 6 * k + 10] = (255, 0, 255)

    def test_denoise(self):
        results = self.apply_to_frames("Denoise(14, 3)", self.frames)
        for k, frame in enumerate(self.frames):
            recent = np.array([self.frames[max(k - back, 0)] for back in range(4)], float)
            still = np.abs(recent - frame).max(axis=3, keepdims=True) <= 14
            self.assert_close(results[k], (recent * still).sum(0) / still.sum(0), ROUNDED)

    def test_difference(self):
        results = self.apply_to_frames("Difference", self.frames)
        for k, frame in enumerate(self.frames):
            self.assert_close(results[k], cv2.absdiff(frame, self.frames[max(k - 1, 0)]))

    def test_foreground(self):
        results = self.apply_to_frames("Foreground(30, 0.25)", self.frames)
        back = self.frames[0].astype(float)
        for result, frame in zip(results, self.frames, strict=True):
            self.assert_close(result, as_rgb(255 * (np.abs(frame - back).max(axis=2) > 30)))
            cv2.accumulateWeighted(frame, back, 0.25)


class Search(FilterTest):
    def test_hough_lines(self):
        edges = np.zeros((150, 200), np.uint8)
        for ends in (((0, 20), (199, 90)), ((150, 0), (150, 149)), ((10, 140), (110, 40))):
            cv2.line(edges, *ends, 255)
        script = self.script(
            "img > main > {img, found} { found = HoughLines(img, 4); img > DrawLines(found) > img; }"
        )
        self.vpi(script, self.save("in.png", edges), "out.png", "out.npy")
        found = np.load(self.folder / "out.npy")
        theirs = cv2.HoughLinesWithAccumulator(edges, 1, np.pi / 180, 50).reshape(-1, 3)
        self.assert_close(found[:3], theirs[:3], 1e-4)
        self.assertEqual(list(found[3]), [0, 0, 0])
        red = (self.load("out.png") == (255, 0, 0)).all(axis=2)
        self.assertTrue(cv2.dilate(red.astype(np.uint8), np.ones((5, 5)))[edges > 0].all())
        self.assertLess(red.sum(), 200 + 150 + 152)

    def test_match(self):
        wanted = PHOTO[30:42, 70:85] // 8 * 8
        script = self.script("{a, b} > main { {a, b} > Match > {x, y, cost}; print(x, y, cost); }")
        out, _ = self.vpi(script, self.save("in.png", PHOTO), self.save("wanted.png", wanted))
        x, y = cv2.minMaxLoc(cv2.matchTemplate(PHOTO, wanted, cv2.TM_SQDIFF))[2]
        self.assertEqual(
            out, f"{x} {y} {((PHOTO[y : y + 12, x : x + 15].astype(int) - wanted) ** 2).sum()}\n"
        )
