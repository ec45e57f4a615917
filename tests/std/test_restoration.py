"""The filters of std for restoration, on clips whose truth is known, and against FFmpeg's."""

import shlex

import cv2
import numpy as np

from tests.std import footage
from tests.std.harness import FilterTest, scene


def clip(count, speed=1.0, seed=1):
    """A textured scene, over which the camera pans."""
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 90, (96, 200)), (0, 0), 1.5)
    picture = cv2.GaussianBlur(scene(seed, 200, 96), (0, 0), 1)
    luma = (0.7 * picture[..., 0] + grain + 30).clip(0, 255).astype(np.uint8)
    whole = [luma, picture[::2, ::2, 1].copy(), picture[::2, ::2, 2].copy()]
    frames = [footage.moved(whole, -speed * k, 0, 0) for k in range(count)]
    return [[y[:, :128].copy(), u[:, :64].copy(), v[:, :64].copy()] for y, u, v in frames]


class Restoration(FilterTest):
    def restore(self, pipe, frames, *header, options=()):
        footage.write(self.folder / "in.y4m", frames, *header)
        script = self.script(f"(yuv stream)video > main > out {{ video > {pipe} > out; }}")
        self.assertEqual(self.vpi("--jit", "tcc", *options, script, "in.y4m", "out.y4m"), ("", ""))
        return footage.read(self.folder / "out.y4m")

    def theirs(self, graph):
        self.ffmpeg(f"-i in.y4m -vf {shlex.quote(graph)} theirs.y4m")
        return footage.read(self.folder / "theirs.y4m")

    def assert_same(self, frames, wanted):
        self.assertEqual(footage.psnr(frames, wanted), np.inf)

    def assert_header(self, *words):
        header = (self.folder / "out.y4m").read_bytes().partition(b"\n")[0].decode()
        self.assertLessEqual(set(words), set(header.split()))

    def test_deinterlace(self):
        clean = clip(12, 1.5)
        for order in "tb":
            fields = self.restore("Deinterlace(double = 1)", footage.interlaced(clean, order), "25:1", order)
            self.assert_header("F50:1", "Ip")
            self.assertGreater(footage.psnr(fields, clean), footage.psnr(self.theirs("bwdif"), clean) - 0.2)
        self.assert_same(
            self.restore("Deinterlace", footage.interlaced(clean, "b"), "25:1", "b"), fields[::2]
        )

    def test_deinterlace_leaves_what_is_still(self):
        self.assert_same(self.restore("Deinterlace", clip(3, 0), "25:1", "t"), clip(3, 0))

    def test_inverse_telecine_from_any_place_in_the_cycle(self):
        film = clip(9, 0.2) + clip(7, 0, seed=2) + clip(8, 2, seed=3)
        # The third frame of video holds half of one of film, which then cannot come back.
        for skipped, first, order in (0, 0, "t"), (1, 1, "b"), (3, 2, "t"), (4, 3, "b"):
            with self.subTest(skipped):
                video = footage.telecined(film, 0, order)[skipped:]
                frames = self.restore("InverseTelecine", video, "30000:1001", order)
                self.assert_header("F24000:1001", "Ip")
                self.assertEqual(len(frames), len(film) - first)
                self.assert_same(frames[skipped == 3 :], film[first + (skipped == 3) :])

    def test_inverse_telecine_across_an_edit(self):
        one, two = clip(12), clip(16, 2, seed=2)
        frames = self.restore(
            "InverseTelecine", footage.telecined(one) + footage.telecined(two, 1), "30:1", "t"
        )
        self.assert_same(frames, one + two)

    def test_deband(self):
        ramp = np.tile(np.linspace(60, 68, 128), (96, 1))
        luma = ramp.round().astype(np.uint8)
        luma[:8] = 200
        ours = self.restore("Deband", [[luma, luma[::2, ::2], luma[::2, ::2]]])[0][0]
        self.assert_close(ours[:8], luma[:8])
        errors = [
            np.abs(y[8:].mean(0) - ramp[0])[16:-16].mean() for y in (ours, self.theirs("deband")[0][0], luma)
        ]
        self.assertLess(errors[0], min(errors[1], errors[2] / 3))

    def test_grain(self):
        clean = [[np.full(shape, 100, np.uint8) for shape in ((96, 128), (48, 64), (48, 64))]] * 2
        (one, *chroma), (two, *_) = self.restore("Grain(6)", clean)
        self.assert_same([chroma], [clean[0][1:]])
        self.assert_close(np.array([one.mean(), one.std()]), np.array([100, 6]), 0.15)
        for a, b in (one, two), (one[1:], one[:-1]), (one[:, 1:], one[:, :-1]):
            self.assertLess(abs(np.corrcoef(a.flat, b.flat)[0, 1]), 0.03)

    def test_timecode_on_planes(self):
        red = [
            [
                np.full(shape, level, np.uint8)
                for shape, level in (((40, 96), 81), ((20, 48), 90), ((20, 48), 240))
            ]
        ]
        ((luma, _, chroma),) = self.restore("Timecode(9, 9)", red)
        self.assertEqual(set(luma[9:18, 9:76].flat), {16, 235})
        self.assertEqual((luma != 81).sum(), 9 * 67)
        self.assertEqual(set(chroma[4:9, 4:38].flat), {128})
        self.assertEqual((chroma != 240).sum(), 5 * 34)

    def test_temporal_median(self):
        frames = footage.noisy(clip(7), 3)
        for radius in 1, 3:
            padded = [frames[0]] * radius + frames + [frames[-1]] * radius
            windows = [zip(*padded[k : k + 2 * radius + 1], strict=True) for k in range(7)]
            wanted = [[np.median(planes, axis=0).astype(np.uint8) for planes in window] for window in windows]
            self.assert_same(self.restore(f"TemporalMedian({radius})", frames), wanted)

    def test_motion_denoise(self):
        clean = clip(5, 1.7) + clip(3, 0, seed=2)
        ours = footage.psnr(self.restore("MotionDenoise(8)", footage.noisy(clean, 8)), clean)
        best = max(
            footage.psnr(self.theirs(f"hqdn3d={s}:{s}:{t}:{t}"), clean) for s, t in ((10, 10), (16, 20))
        )
        self.assertGreater(ours, best + 2)

    def test_stabilize(self):
        still = clip(12, 0)
        shaky, truth = footage.shaken(still, 2, 8), [footage.moved(frame, 0, 0, 0, 8) for frame in still]
        self.assertGreater(footage.shake(shaky, truth), 2)
        self.assertLess(footage.shake(self.restore("Stabilize", shaky), truth), 0.2)

    def test_stabilize_leaves_a_cut_and_a_pan(self):
        frames = clip(3, 0, seed=2) + clip(9, 2)
        steady = self.restore("Stabilize(2)", frames)
        self.assertGreater(footage.psnr(steady[:3] + steady[5:-2], frames[:3] + frames[5:-2]), 45)

    def test_deflicker(self):
        gains = 1 + 0.2 * np.sin(2.4 * np.arange(7))
        (y, u, v), *_ = clip(1)
        frames = [[(16.5 + gain * (y // 2)).astype(np.uint8), u, v] for gain in gains]
        for k, (luma, *chroma) in enumerate(self.restore("Deflicker(2)", frames)):
            self.assert_close(luma, 16 + gains[max(k - 2, 0) : k + 3].mean() * (y // 2), 1.3)
            self.assert_same([chroma], [[u, v]])

    def test_auto_crop(self):
        frames = clip(3)
        frames[0][0][:] = 16
        bars = [
            [
                np.pad(y, ((10, 6), (4, 20)), constant_values=16),
                *(np.pad(c, ((5, 3), (2, 10)), constant_values=128) for c in chroma),
            ]
            for y, *chroma in frames
        ]
        for plane in bars[0][1:] + frames[0][1:]:
            plane[:] = 128
        self.assert_same(self.restore("AutoCrop", footage.noisy(bars, 0.01)), frames)
        script = self.script("img > main { img > Content > {x, y, w, h}; print(x, y, w, h); }")
        self.assertEqual(self.vpi(script, "in.y4m")[0], "0 0 152 112\n" + "4 10 128 96\n" * 2)

    def test_a_part_has_the_frames_of_the_whole(self):
        video = footage.noisy(footage.telecined(clip(12)), 3)
        pipe = "InverseTelecine | Deflicker(1) | Stabilize(2) | MotionDenoise(3, 1)"
        whole = self.restore(pipe, video, "30:1", "t")
        self.assert_same(self.restore(pipe, video, "30:1", "t", options=["--frames", "5:8"]), whole[5:8])
