"""The filters of std for light, grading and measuring, against FFmpeg, OpenCV and published values."""

import re
import shlex
import subprocess

import cv2
import numpy as np

from tests.std import footage
from tests.std.harness import FilterTest, as_rgb, luma, scene

PHOTO = scene()
NOISE = np.random.default_rng(2).integers(0, 256, (20, 32, 3), dtype=np.uint8)
ZSCALE = {"srgb": "iec61966-2-1", "bt709": "bt709", "pq": "smpte2084"}


class Light(FilterTest):
    def in_floats(self, graph, image):
        """FFmpeg's result, on the scale of 0 to 255."""
        height, width = image.shape[:2]
        raw = "-f rawvideo -pix_fmt gbrpf32le"
        planes = (image[..., [1, 2, 0]].transpose(2, 0, 1) / 255).astype(np.float32)
        made = self.ffmpeg(
            f"{raw} -s {width}x{height} -i - -vf {shlex.quote(graph)} {raw} -", planes.tobytes()
        )
        return 255 * np.frombuffer(made, np.float32).reshape(planes.shape).transpose(1, 2, 0)[..., [2, 0, 1]]

    def test_transfers(self):
        for name, theirs in ZSCALE.items():
            body = f"img.transfer = {name}; l = ToLinear(img); a = vec3(l); b = vec3(FromLinear(l, {name}));"
            light, back = self.compute(body, "a, b", img=NOISE)
            wanted = self.in_floats(f"zscale=tin={theirs}:t=linear:npl=203:agamma=0", NOISE)
            np.testing.assert_allclose(light, wanted, rtol=1e-3, atol=0.01)
            self.assert_close(back, NOISE, 0.02)

    def test_hlg(self):
        # BT.2408: 75% is the white of 203 nits, and 38% a grey card of 26.
        body = "lit = ToLinear(img, hlg); a = vec3(lit); b = vec3(FromLinear(lit, hlg));"
        image = np.vstack([np.array([191.25, 96.9, 255]).repeat(3).reshape(1, 3, 3), NOISE[:, :3]])
        light, back = self.compute(body, "a, b", img=image / 255)
        np.testing.assert_allclose(light[0, :, 1] * 203 / 255, [203, 26, 1000], rtol=0.01)
        self.assert_close(back, image, 0.02)

    def test_primaries(self):
        graph = "zscale=tin=iec61966-2-1:t=iec61966-2-1:pin={}:p={}:agamma=0"
        self.assert_close(
            self.apply("Primaries(bt2020)", NOISE), self.in_floats(graph.format(709, 2020), NOISE), 0.6
        )
        wanted = self.in_floats(graph.format("170m", 709), NOISE).clip(0, 255)
        self.assert_close(self.apply("Primaries(bt709, from = bt601)", NOISE), wanted, 0.6)

    def test_tone_map(self):
        hdr = (PHOTO[:60, :96] // 8 + np.linspace(0, 160, 96)[:, None]).astype(np.uint8)
        body = """img.transfer = pq; img.primaries = bt2020; img = ToneMap(img);
            if (img.transfer != bt709 || img.primaries != bt709 || img.matrix != bt709) fail("tags");"""
        graph = "zscale=tin=smpte2084:pin=2020:t=linear:npl=203:p=709:agamma=0,tonemap=mobius:0.3:desat=0"
        wanted = self.in_floats(f"{graph}:peak={1000 / 203},zscale=t=bt709:agamma=0", hdr)
        self.assert_close(self.compute(body, "img", img=hdr)[0], wanted.clip(0, 255), 0.7)
        self.assert_close(self.apply("ToneMap", PHOTO), PHOTO)


class Grading(FilterTest):
    def test_curves(self):
        ours = self.apply(
            "Curves({{0, 0}, {51, 102}, {153, 153}, {255, 255}}, blue = {{51, 0}, {204, 255}})", NOISE
        )
        curve = "'0/0 0.2/0.4 0.6/0.6 1/1'"
        self.assert_close(ours, self.through_ffmpeg(f"curves=r={curve}:g={curve}:b='0.2/0 0.8/1'", NOISE), 1)

    def test_white_balance(self):
        for pipe, neutral in ("WhiteBalance", PHOTO.mean((0, 1))), ("WhiteBalance(#c8b496)", [200, 180, 150]):
            wanted = PHOTO * luma(np.array(neutral)) / neutral
            self.assert_close(self.apply(pipe, PHOTO), wanted.clip(0, 255), 0.51)

    def test_clahe(self):
        grey = scene(3, 256, 192)[..., 1].copy()
        for limit in 3, 40:
            # OpenCV rounds its curves.
            wanted = as_rgb(cv2.createCLAHE(limit, (4, 4)).apply(grey))
            self.assert_close(self.apply(f"Clahe({limit}, 4)", grey), wanted, 1)


class Measures(FilterTest):
    def test_psnr_and_ssim(self):
        clean = [[PHOTO[:60, :96, 0].copy(), PHOTO[:30, :48, 1].copy(), PHOTO[:30, :48, 2].copy()]]
        footage.write(self.folder / "a.y4m", clean)
        footage.write(self.folder / "b.y4m", footage.noisy(clean, 6))
        for name, files in (
            ("(yuv)", ["a.y4m", "b.y4m"]),
            ("", [self.save("a.png", PHOTO), self.save("b.png", scene(1) // 16 * 16)]),
        ):
            script = self.script(
                f"{{{name}a, {name}b}} > main {{ print(Psnr(a, b), Ssim(a, b), Psnr(a, a), Ssim(a, a)); }}"
            )
            ours = [float(word) for word in self.vpi(script, *files)[0].split()]
            command = [
                "ffmpeg",
                "-cpuflags",
                "0",
                "-i",
                files[0],
                "-i",
                files[1],
                "-lavfi",
                "psnr[x];[x][1]ssim",
                "-f",
                "null",
                "-",
            ]
            log = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stderr
            theirs = [float(re.findall(rf"{word}:([0-9.]+)", log)[0]) for word in ("average", "All")]
            np.testing.assert_allclose(ours, [*theirs, np.inf, 1], rtol=1e-5)

    def test_scene_cut(self):
        scenes = [scene(seed, 160, 60) for seed in (1, 1, 1, 2, 2, 2, 5, 5)]
        footage.write(
            self.folder / "in.y4m",
            [[s[:, 2 * k :][:, :96, 0], s[:30, :48, 1], s[:30, :48, 2]] for k, s in enumerate(scenes)],
        )
        out, _ = self.vpi(self.script("(yuv)img > main { if (SceneCut(img)) print(FRAME); }"), "in.y4m")
        self.assertEqual(out.split(), ["3", "6"])


class Scopes(FilterTest):
    def test_waveform(self):
        grey = PHOTO[..., 1].copy()
        counts = np.stack([np.bincount(column, minlength=256)[::-1] for column in grey.T], axis=1)
        self.assert_close(self.apply("Waveform(30)", grey), as_rgb(np.minimum(30 * counts, 255)))

    def test_vectorscope(self):
        colours = np.array([[[191, 0, 0], [0, 191, 0], [0, 191, 191], [90, 90, 90]]], np.uint8)
        _, cr, cb = cv2.cvtColor(colours, cv2.COLOR_RGB2YCrCb)[0].T
        lit = np.argwhere(self.apply("Vectorscope(255)", colours).any(axis=2))
        self.assert_close(lit, np.array(sorted(zip(255 - cr, cb, strict=True))), 1)

    def test_timecode(self):
        second = self.apply_to_frames("Timecode(2, 3, 1, start = 25 * 3723 - 1)", [PHOTO] * 2)[1]
        pipe = 'fillBox(#black, <2, 3>, [67, 9]) | drawText(#white, <3, 4>, "01:02:03:00")'
        self.assert_close(second, self.apply(pipe, PHOTO))
