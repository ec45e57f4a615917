"""Sound stays with the picture across the breaks, gaps and changes that recordings have."""

import struct
import subprocess

import numpy as np

from tests.media.harness import MediaTest, scene

FAST = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"


def flash(at, length):
    box = f"drawbox=c=white:t=fill:enable='between(t,{at},{at}+0.2)'"
    return f'-f lavfi -i "color=black:32x32:r=25:d={length},{box}" '


def beep(at, length, then="anull"):
    return f"""-f lavfi -i "aevalsrc='between(t,{at},{at}+0.2)*sin(2000*t)':d={length}:s=48000,{then}" """


def onsets(times, loud):
    times = np.asarray(times)[loud]
    return times[np.diff(times, prepend=-9) > 0.5]


class BroadcastTest(MediaTest):
    def join(self, name, *parts):
        return self.put(name, b"".join(self.read(part) for part in parts))

    def piped(self, source, *arguments):
        with subprocess.Popen(["cat", source], cwd=self.folder, stdout=subprocess.PIPE) as cat:
            return self.copy("-", *arguments, stdin=cat.stdout)

    def samples(self, name, channels=1):
        """At 8 kHz from time 0. Only in Matroska do gaps between the packets' times count."""
        gaps = "async=1:min_hard_comp=0.02" if name.endswith(".mkv") else "async=0"
        first = self.probe(name, "-select_streams", "a", "-show_packets")["packets"][0]
        graph = f"asetpts=PTS-STARTPTS,aresample=8000:{gaps}"
        data = self.ffmpeg(f"-xerror -i {name} -map 0:a:0 -af {graph} -ac {channels} -f f32le -")
        lead = np.zeros((max(round(8000 * float(first["pts_time"])), 0), channels))
        return np.vstack([lead, np.frombuffer(data, "<f4").reshape(-1, channels)])

    def assert_in_step(self, name, expected):
        """The flashes come at these times after the first frame, each with its beep."""
        times = self.times(name)
        flashes = onsets(times, self.decode(name, "gray").reshape(len(times), -1).mean(axis=1) > 128)
        sound = np.abs(self.samples(name)[:, 0])
        beeps = onsets(np.arange(len(sound)) / 8000, sound > 0.3)
        self.assert_near(flashes - times[0], expected, 0.05)
        self.assert_near(beeps, flashes, 0.045)


class Breaks(BroadcastTest):
    def test_joined_recordings(self):
        for name, how, sound, period in (
            ("a.ts", f"{FAST} -c:a mp2 -b:a 64k", 1.7, 2),
            ("b.ts", "-c:v libx264 -bf 2 -c:a aac", 2, 2),
            ("c.ts", f"{FAST} -c:a ac3", 2.4, 2.4),
            ("d.mpg", "-c:v mpeg2video -bf 2 -c:a mp2 -b:a 64k", 1.7, 2),
        ):
            self.ffmpeg(f"{flash(1, 2)} {beep(1, sound)} {how} {name}")
            self.join(f"in.{name}", name, name, name)
            for output in ("out.mp4", "out.mkv", "out.avi") if name == "a.ts" else ("out.mp4",):
                with self.subTest(name=name, output=output):
                    self.copy(f"in.{name}", output)
                    self.assert_in_step(output, 1 + period * np.arange(3))
        self.piped("in.a.ts", "out.mp4")
        self.assert_in_step("out.mp4", [1, 3, 5])
        self.copy("--frames", "110:", "in.a.ts", "out.mp4")
        self.assert_in_step("out.mp4", [0.6])

    def test_a_clock_that_leaps_forward(self):
        for name, offset in ("a.ts", 0), ("b.ts", 500):
            self.ffmpeg(f"{flash(1, 2)} {beep(1, 1.7)} {FAST} -c:a aac -output_ts_offset {offset} {name}")
        self.copy(self.join("in.ts", "a.ts", "b.ts"), "out.mp4")
        self.assert_in_step("out.mp4", [1, 3])

    def test_parts_that_differ_in_their_sound(self):
        for name, sound in {"aac": "-c:a aac", "slow": "-c:a aac -ar 32000", "mp2": ""}.items():
            self.ffmpeg(f"{flash(1, 2)} {beep(1, 2)} {FAST} {sound} {name}.ts")
        self.copy(self.join("in.ts", "slow.ts", "aac.ts"), "out.mp4")
        self.assert_in_step("out.mp4", [1, 3])
        self.ffmpeg(f"{flash(9, 8)} {FAST} none.ts")
        self.copy(self.join("in.ts", "none.ts", "none.ts", "aac.ts"), "out.mp4")
        self.assert_in_step("out.mp4", [17])
        for parts in ("aac.ts", "mp2.ts"), ("mp2.ts", *["aac.ts"] * 6):
            self.assertIn(
                "in another codec", self.copy(self.join("in.ts", *parts[:1] * 3, *parts), "out.mkv")
            )

    def test_a_gap_in_the_sound_is_no_break(self):
        sources = flash(13, 14) + beep(13, 14, "aselect='not(between(t,1,12.5))'")
        for codec, names in ("mp2", ("out.mp4", "out.mkv", "out.avi", "out.mxf")), ("aac", ("out.mp4",)):
            self.ffmpeg(f"{sources} {FAST} -c:a {codec} -b:a 64k -pes_payload_size 0 in.ts")
            for name in names:
                with self.subTest(codec=codec, name=name):
                    self.copy("in.ts", name)
                    self.assert_in_step(name, [13])

    def test_a_gap_in_the_video_is_no_break(self):
        gap = """-vf "select='not(between(t,1,12.5))'" -fps_mode passthrough"""
        self.ffmpeg(f"{flash(13, 14)} {beep(13, 14)} {gap} {FAST} -c:a aac in.ts")
        self.copy("in.ts", "out.mkv")
        self.assert_in_step("out.mkv", [13])

    def test_another_program_is_left_out(self):
        sources = f"{flash(1, 2)} {beep(1, 2)} -itsoffset 30 {beep(0.2, 2)} -map 0 -map 1 -map 2"
        self.ffmpeg(f"{sources} {FAST} -c:a aac -program st=0:st=1 -program st=2 in.ts")
        self.assertIn("audio track 2 (aac) is dropped", self.copy("in.ts", "out.mp4"))
        self.assert_in_step("out.mp4", [1])


class LateSound(BroadcastTest):
    def test_formats_that_have_no_times_for_sound(self):
        for codec in "pcm_s16le", "libmp3lame", "ac3", "flac":
            self.ffmpeg(f"{flash(1.6, 3)} -itsoffset 1 {beep(0.6, 1)} {FAST} -c:a {codec} in.mkv")
            for name in ("out.avi", "out.mxf") if codec in ("pcm_s16le", "flac") else ("out.avi",):
                with self.subTest(codec=codec, name=name):
                    self.copy("in.mkv", name)
                    self.assert_in_step(name, [1.6])
                    self.assert_fields(self.video(name), nb_read_frames="75")

    def test_video_that_starts_after_its_sound(self):
        self.ffmpeg(
            f"-itsoffset 0.5 {flash(1, 2)} {beep(1.5, 4)} {FAST} -fps_mode passthrough -c:a pcm_s16le in.mkv"
        )
        self.copy("in.mkv", "out.avi")
        self.assertIn("sound after the last frame is dropped", self.copy("in.mkv", "out.mxf"))
        for name in "out.avi", "out.mxf":
            self.assert_in_step(name, [1.52])

    def test_a_track_that_the_header_does_not_list(self):
        sources = f"{flash(21, 40)} -itsoffset 20 {beep(1, 2)}"
        for name in "in.ts", "in.mpg":
            with self.subTest(name):
                self.ffmpeg(f"{sources} -c:v mpeg2video -c:a mp2 -max_interleave_delta 1 {name}")
                self.copy(name, "out.mkv")
                self.assert_in_step("out.mkv", [21])
        # FFmpeg 7 may put the sound's first packet early, so this file is made in two parts.
        self.ffmpeg(f"{flash(1, 20)} -c:v mpeg2video a.mpg")
        self.ffmpeg(f"{flash(1, 2)} {beep(1, 2)} -c:v mpeg2video -c:a mp2 -output_ts_offset 20 b.mpg")
        (self.folder / "in.mpg").write_bytes(self.read("a.mpg") + self.read("b.mpg"))
        self.assertIn("track 1 is dropped, since it begins late in a pipe", self.piped("in.mpg", "out.mkv"))


class Channels(BroadcastTest):
    def tone_in(self, layout, count, channel):
        levels = "|".join("0.5*sin(2000*t)" if k == channel else "0" for k in range(count))
        return f"""-f lavfi -i color=s=32x32:d=1 -f lavfi -i "aevalsrc='{levels}':c={layout}:d=1:s=48000" """

    def test_each_channel_stays_apart(self):
        for layout, count, name, becomes in (
            ("quad", 4, "out.mp4", 4),
            ("quad", 4, "out.webm", 4),
            ("quad", 4, "out.avi", 4),
            ("quad", 4, "out.m2ts", 4),
            ("3.1", 4, "out.mp4", 6),
            ("5.1(side)", 6, "out.mp4", 6),
            ("5.0", 5, "out.webm", 6),
            ("6.1", 7, "out.webm", 8),
            ("hexagonal", 6, "out.mp4", 8),
        ):
            with self.subTest(layout=layout, name=name):
                self.ffmpeg(f"{self.tone_in(layout, count, 2)} {FAST} -c:a pcm_s24le in.mov")
                self.copy("in.mov", name)
                data = self.ffmpeg(f"-i {name} -map 0:a -f f32le -")
                peaks = np.abs(np.frombuffer(data, "<f4").reshape(-1, becomes)[9000:40000]).max(axis=0)
                self.assert_near(peaks, 0.5 * (np.arange(becomes) == 2), 0.08)

    def test_stereo_that_turns_to_surround(self):
        self.ffmpeg(f"{self.tone_in('stereo', 2, 0)} {FAST} -c:a aac a.ts")
        self.ffmpeg(f"{self.tone_in('5.1', 6, 4)} {FAST} -c:a aac -output_ts_offset 1.1 b.ts")
        self.join("in.ts", "a.ts", "b.ts")
        for name in "out.mp4", "out.mkv":
            with self.subTest(name):
                self.assertIn("since its form changes midway", self.copy("in.ts", name))
                sound = np.abs(self.samples(name, 6))
                self.assert_near(sound[2000:6000].max(axis=0), [0.5, 0, 0, 0, 0, 0], 0.08)
                self.assert_near(sound[11000:15000].max(axis=0), [0, 0, 0, 0, 0.5, 0], 0.08)
                self.assertRegex(self.piped("in.ts", name), "midway, and from there is converted")
                sound = np.abs(self.samples(name, 2))
                self.assertGreater(min(sound[2000:6000, 0].max(), sound[11000:15000, 0].max()), 0.1)
        self.assertIn("gains channels midway", self.piped("in.ts", "out.webm"))
        self.assertEqual(self.copy("in.ts", "out.ts"), "")


def element(key, *parts):
    body = b"".join(struct.pack(">I", part) if isinstance(part, int) else part for part in parts)
    return bytes.fromhex(key) + struct.pack(">I", len(body) | 1 << 28) + body


class Matroska(BroadcastTest):
    def test_the_crop_is_applied(self):
        picture = self.read(self.save("a.jpg", scene(), quality=95))
        sizes = {"b0": 64, "ba": 48, "54bb": 6, "54aa": 10, "54cc": 4, "54b0": 60, "54ba": 32}
        video = element("e0", *(element(key, value) for key, value in sizes.items()))
        entry = element("d7", 1), element("83", 1), element("86", b"V_MJPEG"), element("23e383", 40000000)
        blocks = (element("a3", bytes([0x81, 0, 40 * k, 0x80]), picture) for k in range(3))
        segment = element(
            "18538067",
            element("1549a966", element("2ad7b1", 1000000)),
            element("1654ae6b", element("ae", *entry, video)),
            element("1f43b675", element("e7", 0), *blocks),
        )
        self.put("in.mkv", element("1a45dfa3", element("4282", b"matroska")) + segment)
        self.assert_near(self.seen("in.mkv")[2], scene()[6:38, 4:], 10)
        self.assertEqual(self.piped("in.mkv", "out.mp4"), "")
        self.assert_fields(self.video("out.mp4"), width=60, height=32, sample_aspect_ratio="1:1")

    def test_a_pipe_that_is_cut_short(self):
        self.ffmpeg(f"-f lavfi -i testsrc=s=64x48:d=9 {FAST} -g 1 -live 1 in.mkv")
        self.put("in.mkv", self.read("in.mkv")[:-300])
        with open(self.folder / "in.mkv", "rb") as source:
            self.assertIn("cut short", self.copy("-", "out.y4m", stdin=source, status=1))
