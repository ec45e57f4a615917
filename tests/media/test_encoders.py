"""Defaults by extension, and the options that change them."""

import os

from tests.media.harness import H264, MediaTest, noise, psnr


class Encoders(MediaTest):
    def test_defaults(self):
        self.ffmpeg(f"-f lavfi -i testsrc=s=64x48:r=10:d=1,gblur=sigma=2 {H264} in.mp4")
        source = self.decode("in.mp4")
        codecs = {
            "mp4": "h264",
            "MOV": "h264",
            "mkv": "h264",
            "webm": "vp9",
            "avi": "mpeg4",
            "ts": "h264",
            "y4m": "rawvideo",
        }
        for ending, codec in codecs.items():
            with self.subTest(ending):
                self.assertEqual(self.copy("in.mp4", f"out.{ending}"), "")
                self.assert_fields(
                    self.video(f"out.{ending}"), codec_name=codec, pix_fmt="yuv420p", nb_read_frames="10"
                )
                self.assertGreater(psnr(self.decode(f"out.{ending}"), source), 32)
        self.assertLess(self.read("out.mp4").index(b"moov"), self.read("out.mp4").index(b"mdat"))

    def test_lossless_keeps_exact_rgb(self):
        pixels = noise(21, 35)
        self.save("in.png", pixels)
        for ending, codec in {
            "mkv": "ffv1",
            "mp4": "h264",
            "mov": "png",
            "webm": "vp9",
            "avi": "ffv1",
        }.items():
            with self.subTest(ending):
                self.copy("--lossless", "in.png", f"out.{ending}")
                self.assert_fields(self.video(f"out.{ending}"), codec_name=codec)
                self.assert_near(self.decode(f"out.{ending}"), pixels.ravel())
                self.assert_near(self.seen(f"out.{ending}")[0], pixels)

    def test_lossless_keeps_depth_and_alpha(self):
        pixels = noise(20, 30, 4, 65535)
        self.ffmpeg("-f rawvideo -s 30x20 -pix_fmt rgba64le -i - in.png", pixels.astype("<u2").tobytes())
        self.copy("--lossless", "in.png", "out.mkv")
        self.copy("out.mkv", "out.png")
        self.assert_near(self.decode("out.png", "rgba64le"), pixels.ravel())

    def test_options_reach_the_encoder(self):
        self.copy(
            "--crf",
            "33",
            "--preset",
            "ultrafast",
            "--encoder",
            "g=4",
            "--pix-fmt",
            "yuv444p10le",
            self.base(),
            "out.mp4",
        )
        for setting in b"crf=33.0", b"subme=0", b"keyint=4":
            self.assertIn(setting, self.read("out.mp4"))
        self.assert_fields(self.video("out.mp4"), pix_fmt="yuv444p10le")
        self.copy("--encoder", "b=50k", "base.mp4", "out.mp4")
        self.assertIn(b"bitrate=50", self.read("out.mp4"))
        self.copy("--codec", "prores", "base.mp4", "out.mov")
        self.assertGreater(psnr(self.decode("out.mov"), self.decode("base.mp4")), 30)
        self.save("in.png", noise(64, 64, most=60))
        for option, name in ("q=20", "jpg"), ("compression_level=0", "png"):
            self.copy("in.png", f"usual.{name}")
            self.copy("--encoder", option, "in.png", f"out.{name}")
            self.assertNotEqual(len(self.read(f"out.{name}")), len(self.read(f"usual.{name}")))

    def test_x265_with_more_threads_than_it_takes(self):
        env = {**os.environ, "LSAN_OPTIONS": "detect_leaks=0"}  # x265 does not free its own settings
        self.copy(self.base(), "out.mp4", "--codec=libx265", "--encoder=threads=32", env=env)
        self.assert_fields(self.video("out.mp4"), codec_name="hevc", nb_read_frames="10")

    def test_options_that_cannot_work_are_refused(self):
        self.base()
        for *options, name, saying in (
            ("--codec", "nonsense", "out.mp4", "no such video encoder"),
            ("--codec", "aac", "out.mp4", "no such video encoder"),
            ("--codec", "libx264", "out.webm", "cannot hold libx264"),
            ("--codec", "libx264", "out%d.png", "cannot hold libx264"),
            ("--pix-fmt", "nonsense", "out.mp4", "no such pixel format"),
            ("--pix-fmt", "rgba", "out.mp4", "libx264 takes only yuv420p"),
            ("--preset", "nonsense", "out.mp4", "preset"),
            ("--encoder", "nonsense=1", "out.mp4", "libx264 has no option `nonsense`"),
            ("--encoder", "g=many", "out.mp4", "`many` is not a value"),
            ("--crf", "20", "out.gif", "gif has no option `crf`"),
            ("--lossless", "out.gif", "cannot keep exact RGB"),
            ("--lossless", "--pix-fmt", "yuv420p", "out.mkv", "cannot keep exact RGB"),
            ("out.xyz", "cannot tell the format"),
        ):
            with self.subTest(options=options, name=name):
                self.refused(*options, "base.mp4", name, saying=saying)
