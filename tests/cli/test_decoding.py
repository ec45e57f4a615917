"""Groups of pictures decoded side by side, on the test-only device's stand-in for NVDEC."""

import re

from tests.cli.harness import CommandTest

FRAMES = 90
RGB = "img > main > img { p@img { if (p.x < 20) p = 255 - p; total += p.G; } print(FRAME, TIME, total); }"
YUV = "(yuv)img > main > img { y@img.Y { y = (y + <1,0>y) / 2; } }"
H264 = "-c:v libx264 -preset veryfast -g 18 -sc_threshold 0"
CLIPS = {
    "frames.mp4": H264,
    "stream.ts": H264,
    "open.mkv": f"{H264} -x264-params open-gop=1",
    "deep.mkv": "-c:v libx265 -pix_fmt yuv420p10le -x265-params keyint=20:open-gop=0:log-level=none",
    "even.webm": "-c:v libvpx-vp9 -deadline realtime -g 17 -vf scale=50:38",
    "odd.webm": "-c:v libvpx-vp9 -deadline realtime -g 17 -vf scale=51:37",
    "full.mp4": f"{H264} -pix_fmt yuv444p",
    "timeless.avi": H264,
}


class Decoding(CommandTest):
    def clip(self, name, frames=FRAMES):
        self.ffmpeg(f"-f lavfi -i testsrc2=s=80x48:r=25 -frames:v {frames} {CLIPS[name]} {name}")
        return name

    def compare(self, clip, *options, script=RGB, faults="", status=0, pipe=False):
        """Returns how many frames the card decoded, and standard error."""
        files = self.write("script.vp", script), "-" if pipe else clip, "out.y4m"
        settings = {"status": status, "piped": clip if pipe else None}
        wanted, _ = self.on_test_device(*files, *options, "--device=cpu", "--decode=cpu", **settings)
        got, said = self.on_test_device(*files, *options, faults=f"report,{faults}", **settings)
        self.assertEqual(got, wanted)
        return sum(map(int, re.findall(r"decoded=(\d+)", said))), said

    def test_frames_and_times_are_those_of_the_cpu(self):
        for name in "frames.mp4", "stream.ts", "open.mkv", "deep.mkv", "even.webm":
            with self.subTest(name):
                self.assertEqual(self.compare(self.clip(name), "--decode=gpu", "--device=gpu")[0], FRAMES)

    def test_frames_stay_on_the_device(self):
        clip = self.clip("frames.mp4")
        for script in RGB.replace("main > img", "main"), "(yuv)img > main { y@img.Y { t += y; } print(t); }":
            files = self.write("script.vp", script), clip
            _, said = self.on_test_device(*files, "--decode=gpu", "--device=gpu", faults="report")
            # The first frames, to be checked, and the stand-in's own uploads.
            self.assertRegex(said, " download=[12] ")
            self.assertIn(f" upload={FRAMES} ", said)

    def test_frames_reach_the_cpu_when_it_needs_them(self):
        clip = self.clip("frames.mp4")
        for script, options in (RGB, "--device=cpu"), (YUV, "--device=cpu"), (YUV, "--split=40"):
            with self.subTest(script, options=options):
                self.assertEqual(self.compare(clip, "--decode=gpu", options, script=script)[0], FRAMES)
        self.assertTrue(self.compare(clip, "--decode=gpu", "--frames=40:60")[0])
        self.assertEqual(self.compare(self.clip("stream.ts"), "--decode=gpu", pipe=True)[0], FRAMES)
        self.ffmpeg(f"-i {clip} -c copy -metadata:s:v rotate=90 turned.mp4")
        self.assertEqual(self.compare("turned.mp4", "--decode=gpu", "--device=gpu")[0], FRAMES)

    def test_unasked_it_takes_over_at_a_closed_group_of_an_exact_codec(self):
        for name, used in (
            ("frames.mp4", True),
            ("open.mkv", False),
            ("full.mp4", False),
            ("timeless.avi", False),
        ):
            with self.subTest(name):
                decoded, said = self.compare(self.clip(name, 140), "--device=gpu")
                self.assertEqual(decoded, 140 - 18 if used else 0)
                self.assertNotIn("vpi:", said)

    def test_a_long_analysis_has_sessions_from_its_first_frame(self):
        script = self.write("script.vp", RGB.replace("main > img", "main"))
        for name, wanted in ("frames.mp4", 140), ("open.mkv", 0):
            with self.subTest(name):
                # A late last frame makes the header promise a great many.
                late = r"'setts=pts=PTS+eq(N\,139)*1e5/TB:dts=DTS'"
                self.ffmpeg(f"-i {self.clip(name, 140)} -c copy -bsf:v {late} long.mkv")
                on_cpu, _ = self.on_test_device(script, "long.mkv", "--device=cpu")
                got, said = self.on_test_device(script, "long.mkv", "--device=gpu", faults="report")
                self.assertEqual(got, on_cpu)
                self.assertEqual(sum(map(int, re.findall(r"decoded=(\d+)", said))), wanted)

    def test_the_cpu_does_what_a_session_cannot(self):
        clip = self.clip("frames.mp4", 140)
        for fault in "sessions=0", "sessions=1", "glitch=27", "inexact":
            with self.subTest(fault):
                self.assertNotIn("vpi:", self.compare(clip, "--device=gpu", faults=fault)[1])
        for name, cause in (
            ("odd.webm", "its frames are not plain 4:2:0 of an even size"),
            ("timeless.avi", "its packets do not say"),
        ):
            self.assertIn(
                f"{name}: decoding on the CPU: {cause}", self.compare(self.clip(name), "--decode=gpu")[1]
            )

    def test_no_frame_waits_for_ever(self):
        # The first group gives fewer frames than it has packets.
        quick = "-c:v libx264 -preset ultrafast -bf 2 -sc_threshold 0"
        self.ffmpeg(f"-f lavfi -i testsrc2=s=160x96 -frames:v 300 {quick} -g 100 whole.mp4")
        self.ffmpeg("-ss 3 -i whole.mp4 -c copy cut.mp4")
        self.assertTrue(self.compare("cut.mp4", "--decode=gpu", "--device=cpu", faults="memory=4000000")[0])
        # The last group has more packets than are read ahead.
        noise = "color=gray:s=640x360,noise=alls=100:allf=t"
        self.ffmpeg(
            f"-f lavfi -i {noise} -frames:v 190 {quick} -qp 2 -g 999 -force_key_frames 0.8,1.6 long.mp4"
        )
        script = "(yuv)img > main > img { print(TIME); }"
        options = "--decode=gpu", "--device=cpu", "--frames=0:45"
        self.assertTrue(self.compare("long.mp4", *options, script=script, faults="memory=64000000")[0])

    def test_a_card_that_dies_under_a_pipe_loses_no_frame(self):
        clip = self.clip("stream.ts")
        for fault in "upload=30", "finish=150":
            with self.subTest(fault):
                _, said = self.compare(clip, "--decode=gpu", "--split=100", pipe=True, faults=fault)
                self.assertIn("running on the CPU", said)

    def test_a_file_that_is_cut_short_is_still_reported(self):
        path = self.folder / self.clip("open.mkv")
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        self.assertIn("cut short", self.compare(path.name, "--decode=gpu", status=1)[1])
