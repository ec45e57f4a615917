"""Every frame once, at its own time, and in step with the sound."""

import numpy as np

from tests.media.harness import H264, SOUND, VIDEO, MediaTest, lasting

LONG = "-f lavfi -i testsrc=s=64x48:r=25:d=6"
# A click at 3 s in silence.
CLICK = """-f lavfi -i "aevalsrc='between(t,3,3.01)*sin(t*9000)':d=6" """


def tenths(*counts):
    return [count / 10 for count in counts]


class Timestamps(MediaTest):
    def test_variable_rate(self):
        self.ffmpeg(
            f"""{VIDEO} -vf "setpts='if(lt(N,5),N,3*N-10)'" -fps_mode passthrough {H264} -bf 0 """
            f"{lasting(0.1)} in.mp4"
        )
        for name in "out.mp4", "out.mkv", "out.webm", "out.gif":
            self.copy("in.mp4", name)
            self.assertEqual(self.times(name), tenths(0, 1, 2, 3, 4, 5, 8, 11, 14, 17))
        self.assertEqual(self.video("out.mp4")["duration"], self.video("in.mp4")["duration"])
        self.assertIn("even rate", self.copy("in.mp4", "out.y4m"))
        self.assertEqual(len(self.times("out.y4m")), 10)

    def test_a_recording_with_no_rate_and_no_length(self):
        jitter = "settb=1/1000,setpts='N*33+mod(N*N*7,13)'"
        source = f'-f lavfi -i testsrc=s=64x48:r=1000 -frames:v 30 -vf "{jitter}" -fps_mode passthrough'
        self.put("in.webm", self.ffmpeg(f"{source} -pix_fmt yuv420p -c:v libvpx -f webm -"))
        self.assertEqual(self.copy("in.webm", "out.mp4"), "")
        self.assertEqual(self.times("out.mp4"), self.times("in.webm"))
        self.assertLess(self.video("out.mp4")["level"], 13)

    def test_ntsc_rate(self):
        self.ffmpeg(f"-f lavfi -i testsrc=s=64x48:r=30000/1001:d=1 {H264} in.mp4")
        for name in "out.mp4", "out.y4m", "out.avi":
            self.copy("in.mp4", name)
            self.assert_fields(self.video(name), r_frame_rate="30000/1001", nb_read_frames="30")

    def test_video_that_starts_late(self):
        self.ffmpeg(f"-itsoffset 0.5 -i {self.base()} -i base.mp4 -map 0:v -map 1:a -c copy in.mp4")
        for name in "out.mp4", "out.mkv":
            self.copy("in.mp4", name)
            video, sound = self.probe(name)["streams"]
            self.assertAlmostEqual(float(video["start_time"]) - float(sound["start_time"]), 0.5, delta=0.025)

    def test_an_edit_list_hides_frames(self):
        self.ffmpeg(f"-ss 0.5 -i {self.base()} -c copy in.mp4")
        self.copy("in.mp4", "out.mp4")
        self.assertEqual(self.times("out.mp4"), tenths(0, 1, 2, 3, 4))
        self.assert_near(self.seen("in.mp4"), self.seen("base.mp4")[5:])
        self.assert_near(self.sound("out.mp4"), self.sound("in.mp4"), 100)

    def test_frames_delayed_in_the_codec(self):
        self.ffmpeg(f"{VIDEO} -frames:v 7 {H264} -x264-params bframes=3:b-adapt=0 in.mp4")
        self.copy("in.mp4", "out.mp4")
        self.assertEqual(self.times("out.mp4"), tenths(*range(7)))

    def test_a_clock_that_restarts(self):
        self.ffmpeg(f"{VIDEO} {SOUND} {H264} -c:a aac a.ts")
        self.copy(self.put("in.ts", self.read("a.ts") * 2), "out.mp4")
        self.assert_near(np.diff(self.times("out.mp4")), np.full(19, 0.1), 0.05)
        self.assertAlmostEqual(len(self.sound("out.mp4")) / 44100, 2.05, delta=0.06)

    def test_a_stream_with_no_times(self):
        self.ffmpeg(f"{VIDEO} {H264} in.h264")
        self.copy("in.h264", "out.mp4")
        self.assertEqual(self.times("out.mp4"), tenths(*range(10)))

    def test_fps_drops_or_repeats_frames_and_keeps_the_length(self):
        frames = self.seen(self.base())
        self.assert_near(self.seen("--fps", "5", "base.mp4"), frames[::2])
        self.assert_near(self.seen("--fps", "20", "base.mp4"), frames.repeat(2, axis=0))
        self.copy("--fps", "30", "base.mp4", "out.mp4")
        self.assert_fields(self.video("out.mp4"), nb_read_frames="30", duration="1.000000")

    def test_a_fast_gif_is_thinned(self):
        self.ffmpeg(f"-f lavfi -i testsrc=s=64x48:r=60:d=1 {H264} in.mp4")
        self.assertIn("50 a second", self.copy("in.mp4", "out.gif"))
        self.assert_near(self.times("out.gif"), np.arange(50) / 50, 1e-6)


class Ranges(MediaTest):
    def test_frames_are_exact(self):
        uneven = """-vf "setpts='N+floor(N/7)*3'" -fps_mode passthrough"""
        for name, how in {
            "closed.mp4": f"{H264} -g 20",
            "open.mkv": f"{H264} -x264-params keyint=20:open-gop=1:bframes=3:b-adapt=0",
            "refresh.mp4": f"{H264} -x264-params keyint=20:intra-refresh=1",
            "uneven.mp4": f"{uneven} {H264} -g 20 {lasting(0.04)}",
            "stream.ts": f"{H264} -g 20",
            "vp9.webm": "-c:v libvpx-vp9 -cpu-used 8 -deadline realtime -pix_fmt yuv420p -g 20",
            "old.avi": "-c:v mpeg4 -bf 2",
        }.items():
            self.ffmpeg(f"{LONG} {how} {name}")
            self.copy(name, "all.y4m")
            frames = self.read("all.y4m").split(b"FRAME\n")[1:]
            self.assertEqual(len(frames), 150)
            for first, end in (1, 3), (59, 62), (100, 101), (147, 999):
                with self.subTest(name=name, first=first):
                    self.copy("--frames", f"{first}:{end}", name, "part.y4m")
                    self.assertTrue(self.read("part.y4m").split(b"FRAME\n")[1:] == frames[first:end])

    def test_a_range_does_not_decode_what_comes_before(self):
        self.ffmpeg(f"{LONG} {H264} -g 20 in.mp4")
        data = bytearray(self.read("in.mp4"))
        packet = self.probe("in.mp4", "-show_entries", "packet=pos")["packets"][40]
        data[int(packet["pos"]) : int(packet["pos"]) + 8] = b"\xff" * 8
        self.assertIn("damaged", self.copy(self.put("bad.mp4", data), "all.y4m", status=1))
        self.assert_near(
            self.seen("--frames", "110:112", "bad.mp4"), self.seen("--frames", "110:112", "in.mp4")
        )

    def test_the_sound_is_cut_to_match(self):
        for source, codec, name, slack in (
            ("in.mp4", "aac", "out.mp4", 0.002),
            ("in.mp4", "aac", "out.mkv", 0.025),
            ("in.mov", "pcm_s16le", "out.mov", 0.0002),
            ("in.mov", "pcm_s16le", "out.mp4", 0.002),
            ("in.mp4", "aac", "out.webm", 0.01),
        ):
            with self.subTest(source=source, name=name):
                self.ffmpeg(f"{LONG} {CLICK} {H264} -g 20 -c:a {codec} {source}")
                self.copy("--frames", "60:100", source, name)
                self.assert_near(self.times(name), np.arange(40) / 25, 0.01)
                sound = self.sound(name)
                self.assertAlmostEqual(np.argmax(np.abs(sound) > 8000) / 44100, 0.6, delta=slack)
                self.assertAlmostEqual(len(sound) / 44100, 1.6, delta=0.05 if name != "out.mov" else 1e-4)

    def test_looking_back_reads_earlier_frames(self):
        self.ffmpeg(f"{LONG} {H264} -g 20 in.mp4")
        self.vpi("-e", "p = <0,0,-2>p", "--frames", "61:62", "in.mp4", "out.png")
        self.assert_near(self.load("out.png"), self.seen("--frames", "59:60", "in.mp4")[0])

    def test_a_range_past_the_end(self):
        self.refused("--frames", "50:60", self.base(), "out.mp4", saying="there are no frames to write")
