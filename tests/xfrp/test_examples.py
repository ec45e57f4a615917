"""The sample modules, at their full sizes, against NumPy."""

import numpy as np
from numpy.testing import assert_array_equal

from tests.xfrp.harness import EVERYWHERE, ON_DEVICE, OPTIMISED, SAMPLES, ModuleTest, noise


class Samples(ModuleTest):
    def assert_grey(self, result, source):
        light = (source / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
        self.assertEqual(result.shape, source.shape)
        self.assertLessEqual(np.abs(result - np.round(255 * light[..., None] ** (1 / 2.2))).max(), 1)

    def test_grey_picture_is_one_kernel(self):
        picture = noise(960, 1280)
        done = self.run_file(
            SAMPLES / "grey.xfrp", self.save("in.png", picture), "out.png", "--stats", on=ON_DEVICE
        )
        self.assert_grey(self.load("out.png"), picture)
        self.assertRegex(done.stderr, r" 1 +[\d.]+ +GPU +\S*grey.xfrp")
        self.assertEqual(done.stderr.count("% on the GPU"), 1)

    def test_grey_video(self):
        frames = noise(2, 960, 1280) // 16 * 17
        self.run_file(
            SAMPLES / "grey.xfrp", self.save_video("in.mkv", frames), "out.mkv", "--lossless", on=OPTIMISED
        )
        self.assert_grey(self.load_video("out.mkv", 1280, 960), frames)

    def test_life(self):
        self.run_file(SAMPLES / "life.xfrp", "out.mkv", "--size=640x360", "--ticks=12", "--lossless")
        frames = self.load_video("out.mkv", 640, 360)
        self.assertEqual(len(frames), 12)
        alive = frames[0, ..., 0] == 255
        self.assertAlmostEqual(alive.mean(), 0.25, delta=0.01)
        for frame in frames:
            assert_array_equal(frame, 255 * np.dstack([alive] * 3))
            around = sum(np.roll(alive, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y)
            alive = (around == 3) | (alive & (around == 2))

    def test_heat(self):
        options = "--size=4001x4001", "--ticks=3", "--lossless"
        self.run_file(SAMPLES / "heat.xfrp", "out.mkv", *options, on=OPTIMISED)
        frames = self.load_video("out.mkv", 4001, 4001)
        self.assertEqual(len(frames), 3)
        # Heat moves one cell a tick, so the rest of the plate must stay black.
        y, x = np.mgrid[1800:2200, :400]
        heat = np.zeros(x.shape)
        for tick, frame in enumerate(frames):
            heat = 0.99 * sum(np.roll(heat, step, axis) for step in (-1, 1) for axis in (0, 1)) / 4
            heat[np.hypot(x - 200 - 10 * tick, y - 2000) < 150] = 1
            glow = np.floor(255 * np.clip(3 * heat[..., None] - np.arange(3), 0, 1))
            part = frame[1800:2200, :400]
            self.assertLessEqual(np.abs(part - glow).max(), 1)
            self.assertEqual(np.count_nonzero(frame), np.count_nonzero(part))

    def test_motion(self):
        frames = np.stack([noise(576, 768) // 4] * 4)
        for tick, frame in enumerate(frames):
            frame[100:160, 700 + 20 * tick : 760 + 20 * tick] = 200, 220, 180
            frame[300 + tick, ::2] = 255
        self.run_file(SAMPLES / "motion.xfrp", self.save_video("in.mkv", frames), "out.mkv", "--lossless")
        greys = frames @ np.array([77, 150, 29]) >> 8
        background, expected = greys[0].astype(float), frames.copy()
        for grey, frame in zip(greys, expected, strict=True):
            background += (grey - background) / 16
            differs = np.pad(abs(grey - background) > 25, 1).astype(int)
            support = differs[:-2, 1:-1] + differs[2:, 1:-1] + differs[1:-1, :-2] + differs[1:-1, 2:]
            frame[(differs[1:-1, 1:-1] == 1) & (support >= 2)] = 255, 0, 0
        assert_array_equal(expected[3, 130, 710], (255, 0, 0))
        assert_array_equal(self.load_video("out.mkv", 768, 576), expected)

    def test_thermostat(self):
        random = np.random.default_rng(1)
        readings = [(random.integers(70, 90) / 4, int(random.random() < 0.1)) for _ in range(500)]
        heating, starts, expected = False, 0, ""
        for temperature, window in readings:
            if window or temperature > 21:
                heating = False
            elif temperature < 19 and not heating:
                heating, starts = True, starts + 1
            expected += f"{heating:d} {starts}\n"
        lines = "".join(f"{temperature} {window}\n" for temperature, window in readings)
        for way in EVERYWHERE:
            with self.subTest(way):
                self.assertEqual(
                    self.run_file(SAMPLES / "thermostat.xfrp", lines=lines, on=way).stdout, expected
                )
