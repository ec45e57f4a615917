"""Streams whose timeline a script changes: the frames, their times, and the tracks that follow them."""

import os
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tests.media.harness import H264, MediaTest

RATE = 48000
# Frames 10 and 35 have a beep. The second is higher, so that each can be told wherever it goes.
BEEPS = {10: 1000, 35: 2000}
UNEVEN = [n / 25 if n < 20 else (2 * n - 20) / 25 for n in range(50)]
OPEN_GROUPS = "-x264-params keyint=12:open-gop=1:bframes=3:b-adapt=0"
CUES = "1\n00:00:00,200 --> 00:00:00,600\nfirst\n\n2\n00:00:01,200 --> 00:00:01,800\nsecond\n"
CHAPTERS = """;FFMETADATA1
title=Holiday
[CHAPTER]
TIMEBASE=1/1000
START=0
END=800
title=one
[CHAPTER]
TIMEBASE=1/1000
START=800
END=2000
title=two
"""

Samples = NDArray[np.float64]


class EditTest(MediaTest):
    def clip(self, name: str, how: str = "", rate: str = "25", uneven: bool = False, more: str = "") -> str:
        """50 frames, each with its number as its brightness."""
        fps = np.divide(*map(int, f"{rate}/1".split("/")[:2]))
        times = UNEVEN if uneven else np.arange(50) / fps
        tone = "+".join(
            f"between(t,{times[n]},{times[n + 1]})*sin(2*PI*{pitch}*t)/2" for n, pitch in BEEPS.items()
        )
        retime = ",setpts='if(lt(N,20),N,2*N-20)'" if uneven else ""
        self.ffmpeg(
            f"""-f lavfi -i "color=s=32x16:r={rate},trim=end_frame=50,geq=20+4*N:128:128{retime}" """
            f"""-f lavfi -i "aevalsrc='{tone}':s={RATE}:d={times[-1] + 1 / fps}" {more} """
            f"-fps_mode passthrough {H264} -crf 1 -c:a aac {how} {name}"
        )
        return name

    def titled(self, name: str, codec: str) -> str:
        more = f"-i {self.write('cues.srt', CUES)} -i {self.write('chapters.txt', CHAPTERS)}"
        how = f"-map 0 -map 1 -map 2 -map_metadata 3 -c:s {codec} -metadata:s:a language=fra"
        return self.clip(name, how + (" -c:a flac" if name.endswith("mkv") else ""), more=more)

    def script(self, inputs: str, body: str, *arguments: str, **settings: Any) -> str:
        """Returns standard error."""
        self.write("edit.vp", f"import std;\n{inputs} > main > out {{ {body} }}\n")
        return self.vpi("--jit", "tcc", "edit.vp", *arguments, **settings)[1]

    def edit(self, filters: str, *arguments: str, **settings: Any) -> str:
        return self.script("(stream)a", f"a > {filters} > out;", *arguments, **settings)

    def join(self, filters: str, *arguments: str) -> str:
        return self.script("{(stream)a, (stream)b}", f"{{a, b}} > {filters} > out;", *arguments)

    def drop(self, when: str, *arguments: str) -> str:
        return self.script("(stream)a", f"f@a {{ if ({when}) drop(); }} out = a;", *arguments)

    def numbers(self, name: str) -> list[int]:
        data = self.ffmpeg(
            f"-i {name} -map 0:v -fps_mode passthrough -vf scale=2:2 -pix_fmt yuv420p -f rawvideo -"
        )
        return [round((level - 20) / 4) for level in data[::6]]

    def samples(self, name: str) -> Samples:
        """From time 0 on the file's clock."""
        placed = f"aresample={RATE}:async=1:min_hard_comp=0.002:first_pts=0"
        data = self.ffmpeg(f"-copyts -i {name} -map 0:a:0 -af {placed} -ac 1 -f f32le -")
        return np.frombuffer(data, "<f4").astype(np.float64)

    def beeps(self, name: str) -> list[tuple[float, float]]:
        """The middle and the pitch of each."""
        sound = self.samples(name)
        loud = np.flatnonzero(np.abs(sound) > 0.1)
        runs = np.split(loud, np.flatnonzero(np.diff(loud) > RATE // 20) + 1) if len(loud) else []
        return [
            (
                (run[0] + run[-1]) / 2 / RATE,
                float(np.abs(np.fft.rfft(sound[run[0] : run[-1]], RATE)).argmax()),
            )
            for run in runs
        ]

    def assert_frames(self, name: str, numbers: Any, times: Any) -> None:
        self.assertEqual(self.numbers(name), list(numbers))
        found = self.times(name)
        self.assert_near(np.subtract(found, found[0]), times, 0.0011)

    def assert_beeps(self, name: str, expected: list[tuple[float, int]], within: float = 0.004) -> None:
        """Each is the time of its middle since the first frame, and its frame in the input."""
        found, first = self.beeps(name), self.times(name)[0]
        self.assert_near([time - first for time, _ in found], [time for time, _ in expected], within)
        self.assert_near([pitch for _, pitch in found], [BEEPS[frame] for _, frame in expected], 30)

    def cues(self, name: str) -> list[tuple[float, float, str]]:
        text = self.ffmpeg(f"-copyts -i {name} -map 0:s -f srt -").decode()
        found = re.findall(r"00:00:(\d\d),(\d+) --> 00:00:(\d\d),(\d+)\s+(?:<[^>]*>)*(\w+)", text)
        return [(float(f"{a}.{b}"), float(f"{c}.{d}"), words) for a, b, c, d, words in found]

    def chapters(self, name: str) -> list[tuple[float, float, str]]:
        found = self.probe(name)["chapters"]
        return [(float(each["start_time"]), float(each["end_time"]), each["tags"]["title"]) for each in found]

    def kinds(self, name: str) -> list[str]:
        return [stream["codec_type"] for stream in self.probe(name)["streams"]]


class Filters(EditTest):
    def test_trim(self):
        for name in "in.mp4", "in.mkv", "in.ts":
            with self.subTest(name):
                said = self.edit("Trim(1.2, 1.8)", self.clip(name, OPEN_GROUPS), "out.mp4")
                self.assertIn("audio track 1 (aac) is re-encoded as aac to follow the edit", said)
                self.assert_frames("out.mp4", range(30, 45), np.arange(15) / 25)
                self.assert_beeps("out.mp4", [(0.22, 35)])
                self.assertAlmostEqual(
                    float(self.probe("out.mp4")["streams"][1]["duration"]), 0.6, delta=0.002
                )

    def test_reverse_in_every_container(self):
        self.clip("in.mp4", OPEN_GROUPS)
        for name in "out.mp4", "out.mkv", "out.mov", "out.webm", "out.ts", "out.avi", "out.nut", "out.mxf":
            with self.subTest(name):
                self.edit("Reverse", "in.mp4", name)
                self.assert_frames(name, range(49, -1, -1), np.arange(50) / 25)
                self.assert_beeps(name, [(0.58, 35), (1.58, 10)], 0.008)

    def test_reverse_of_a_variable_rate(self):
        self.edit("Reverse", self.clip("in.mp4", "-bf 0", uneven=True), "out.mp4")
        ends = [*UNEVEN[1:], 3.16]
        self.assert_frames("out.mp4", range(49, -1, -1), [3.16 - end for end in reversed(ends)])
        self.assert_beeps("out.mp4", [(1.12, 35), (2.74, 10)])

    def test_times_that_were_rounded_come_out_even(self):
        self.clip("in.mkv", rate="30000/1001")
        for filters in "Reverse", "Trim(0.1, 0.25) | Loop(12)", "Loop(8)", "Fields | Weave":
            with self.subTest(filters):
                self.edit(filters, "in.mkv", "out.mp4")
                frames = self.probe("out.mp4", "-select_streams", "v", "-show_frames")["frames"]
                self.assertEqual(len(set(np.diff([frame["pts"] for frame in frames]))), 1)
                self.assert_fields(self.video("out.mp4"), avg_frame_rate="30000/1001")

    def test_cuts_of_a_variable_rate(self):
        self.clip("in.mkv", OPEN_GROUPS, uneven=True)
        self.edit("Trim(0.4, 2.4) | Loop(2)", "in.mkv", "out.mp4")
        times = np.subtract(UNEVEN[10:40], 0.4)
        self.assert_frames("out.mp4", [*range(10, 40)] * 2, [*times, *(times + 2)])
        self.assert_beeps("out.mp4", [(0.02, 10), (1.64, 35), (2.02, 10), (3.64, 35)])
        self.edit("Fps(25)", "in.mkv", "out.mp4")
        shown = np.searchsorted(UNEVEN, np.arange(79) / 25 + 1e-6) - 1
        self.assert_frames("out.mp4", shown, np.arange(79) / 25)
        self.assert_beeps("out.mp4", [(0.42, 10), (2.04, 35)])

    def test_a_declared_stream_of_the_same_length_has_the_sound(self):
        body = "(stream)out[a, a.frames, a.fps]; f@out { f = a[a.frames - 1 - FRAME]; }"
        self.assertEqual(self.script("(stream)a", body, self.clip("in.mp4"), "out.mp4"), "")
        self.assert_frames("out.mp4", range(49, -1, -1), np.arange(50) / 25)
        self.assert_near(self.sound("out.mp4"), self.sound("in.mp4"))

    def test_speed_keeps_the_pitch(self):
        self.clip("in.mp4")
        for by in 0.2, 0.5, 1.25, 2:
            with self.subTest(by):
                self.edit(f"Speed({by})", "in.mp4", "out.mp4")
                self.assert_beeps("out.mp4", [(0.42 / by, 10), (1.42 / by, 35)], 0.04)
                for stream in self.probe("out.mp4")["streams"]:
                    self.assertAlmostEqual(float(stream["duration"]), 2 / by, delta=0.04)
                self.assert_near(self.numbers("out.mp4"), np.multiply(self.times("out.mp4"), 25 * by), 1.01)

    def test_loop(self):
        self.edit("Trim(0.2, 0.6) | Loop(3)", self.clip("in.mp4"), "out.mp4")
        self.assert_frames("out.mp4", [*range(5, 15)] * 3, np.arange(30) / 25)
        self.assert_beeps("out.mp4", [(0.22, 10), (0.62, 10), (1.02, 10)])

    def test_concat_converts_the_second_sound(self):
        self.join("Concat", self.clip("a.mp4"), self.clip("b.mkv", "-ar 22050 -ac 2 -c:a flac"), "out.mp4")
        self.assert_frames("out.mp4", [*range(50)] * 2, np.arange(100) / 25)
        self.assert_beeps("out.mp4", [(0.42, 10), (1.42, 35), (2.42, 10), (3.42, 35)])
        self.assert_fields(self.probe("out.mp4")["streams"][1], sample_rate="48000", channels=1)

    def test_a_clip_with_no_sound_is_silent(self):
        loud, mute = self.clip("loud.mp4"), self.clip("mute.mp4", "-an")
        self.join("Concat", loud, mute, "out.mp4")
        self.assert_beeps("out.mp4", [(0.42, 10), (1.42, 35)])
        self.assertAlmostEqual(len(self.samples("out.mp4")) / RATE, 4, delta=0.03)
        self.join("Concat", mute, loud, "out.mp4")
        self.assert_beeps("out.mp4", [(2.42, 10), (3.42, 35)])

    def test_a_change_of_rate_copies_the_sound(self):
        for name in "in.mp4", "in.mkv", "in.ts":
            out = name.replace("in", "out")
            self.clip(name)
            for filters, count in ("Fps(50)", 100), ("Fields", 100), ("Weave", 25):
                with self.subTest(name=name, filters=filters):
                    self.assertEqual(self.edit(filters, name, out), "")
                    self.assert_near(np.diff(self.times(out)), np.full(count - 1, 2 / count), 0.0011)
                    self.assert_near(self.sound(out), self.sound(name))
                    self.assert_beeps(out, [(0.42, 10), (1.42, 35)])

    def test_frames_are_counted_in_the_output(self):
        self.edit("Reverse", "--frames", "30:45", self.clip("in.mp4"), "out.mp4")
        self.assert_frames("out.mp4", range(19, 4, -1), np.arange(15) / 25)
        self.assert_beeps("out.mp4", [(0.38, 10)])

    def test_images(self):
        self.edit("Trim(0.4, 0.6) | Reverse", self.clip("in.mp4"), "f%d.png")
        levels = [self.load(f"f{n}.png").mean() for n in range(1, 6)]
        self.assert_near(levels, (4 + 4 * np.arange(14, 9, -1)) * 255 / 219, 1.5)
        self.edit("Reverse", "f%d.png", "out.mp4")
        self.assert_frames("out.mp4", range(10, 15), np.arange(5) / 25)
        (self.folder / "looped").mkdir()
        self.assertIn(
            "more frames than there are input files", self.edit("Loop(2)", "f%d.png", "looped/", status=1)
        )


class Sound(EditTest):
    def noisy(self, name: str, source: str = "anoisesrc=a=0.5:seed=1") -> Samples:
        video = "-f lavfi -i color=s=32x16:r=5:d=4"
        self.ffmpeg(f"{video} -f lavfi -i {source}:d=4 -ar {RATE} {H264} -c:a flac {name}")
        return self.samples(name)

    def test_every_sample_is_in_its_place(self):
        sound = self.noisy("in.mkv")
        for filters, expected in {
            "Reverse": sound[::-1],
            "Trim(0.4, 1.0) | Loop(2)": np.tile(sound[RATE * 2 // 5 : RATE], 2),
        }.items():
            self.edit(filters, "in.mkv", "out.nut")
            self.assert_near(self.samples("out.nut"), expected, 1e-6)

    def test_crossfade(self):
        a, b = self.noisy("a.mkv"), self.noisy("b.mkv", "anoisesrc=a=0.5:seed=2")
        self.join("Crossfade(1)", "a.mkv", "b.mkv", "out.nut")
        rising = np.arange(RATE) / RATE
        mixed = a[-RATE:] * (1 - rising) + b[:RATE] * rising
        self.assert_near(self.samples("out.nut"), np.concatenate([a[:-RATE], mixed, b[RATE:]]), 1e-4)
        self.assert_near(self.times("out.nut"), np.arange(35) / 5, 1e-6)

    def test_sound_that_starts_late(self):
        self.ffmpeg(f"-i {self.clip('a.mp4')} -itsoffset 0.3 -i a.mp4 -map 0:v -map 1:a -c copy in.mkv")
        self.edit("Reverse", "in.mkv", "out.mp4")
        self.assert_beeps("out.mp4", [(0.28, 35), (1.28, 10)])

    def test_ten_channels_with_no_positions(self):
        self.ffmpeg(f"-i {self.clip('a.mp4')} -c:v copy -af pan=10C|c0=c0|c9=c0 -c:a pcm_s16le in.nut")
        self.edit("Reverse", "in.nut", "out.nut")
        data = self.ffmpeg("-i out.nut -map 0:a -c copy -f f32le -")
        loud = np.abs(np.frombuffer(data, "<f4").reshape(-1, 10)).max(axis=0) > 0.1
        self.assertEqual(list(np.flatnonzero(loud)), [0, 9])

    def test_the_filter_library_is_loaded_only_when_it_is_needed(self):
        traced = {**os.environ, "LD_DEBUG": "files"}
        self.assertNotIn("libavfilter", self.edit("Trim(1, 2)", self.clip("in.mp4"), "out.mp4", env=traced))
        self.assertIn("libavfilter", self.edit("Speed(2)", "in.mp4", "out.mp4", env=traced))

    def test_no_room_to_reverse_it(self):
        lost = {**os.environ, "TMPDIR": "nowhere"}
        self.clip("in.mp4")
        said = self.edit("Reverse", "in.mp4", "out.mp4", status=1, env=lost)
        self.assertIn("in.mp4: cannot keep its sound in nowhere to reverse it", said)
        self.assertNotIn("out.mp4", self.listing())

    def test_a_pipe_names_the_sound_that_it_loses(self):
        with open(self.folder / self.clip("in.mkv"), "rb") as file:
            said = self.edit("Trim(0.4, 1.0)", "-", "out.mp4", stdin=file)
        self.assertIn("audio track 1 (aac) is dropped, since a pipe's tracks cannot follow an edit", said)
        self.assertEqual(self.kinds("out.mp4"), ["video"])

    def test_a_cut_ends_where_a_pipe_does(self):
        self.clip("in.mkv")
        for ends, numbers in [("44, 55", range(44, 50)), ("55, 44", range(49, 43, -1))]:
            with self.subTest(ends), open(self.folder / "in.mkv", "rb") as file:
                self.script("(stream)a", f"out = a.cut({ends});", "-", "out.mp4", stdin=file)
                self.assert_frames("out.mp4", numbers, np.arange(6) / 25)

    def test_a_pipe_is_not_sharded_beside_an_edit(self):
        body = "c = a.cut(0, 2); out = a; f@out { f = c[0]; }"
        with open(self.folder / self.clip("in.mkv"), "rb") as file:
            said = self.script("(stream)a", body, "--shard", "1/2", "-", "out.mp4", stdin=file, status=1)
        self.assertIn("the length of a pipe is unknown", said)

    def test_a_stream_of_another_length_names_what_it_loses(self):
        body = "(stream)out[a, 7, a.fps]; f@out { f = a[FRAME]; }"
        said = self.script("(stream)a", body, self.titled("in.mkv", "srt"), "out.mkv")
        for lost in (
            "audio track 1 (flac, fra) is dropped",
            "subtitle track 2 (subrip) is dropped",
            "chapters",
        ):
            self.assertIn(lost, said)
        self.assertEqual(self.kinds("out.mkv"), ["video"])
        self.assertEqual(self.chapters("out.mkv"), [])


class Titles(EditTest):
    def test_subtitles_and_chapters_follow(self):
        expected = {
            "Trim(0.4, 1.6)": (
                [(0, 0.2, "first"), (0.8, 1.2, "second")],
                [(0, 0.4, "one"), (0.4, 1.2, "two")],
            ),
            "Reverse": ([(0.2, 0.8, "second"), (1.4, 1.8, "first")], [(0, 1.2, "two"), (1.2, 2, "one")]),
            "Speed(2)": ([(0.1, 0.3, "first"), (0.6, 0.9, "second")], [(0, 0.4, "one"), (0.4, 1, "two")]),
            "Trim(0, 0.8) | Loop(2)": (
                [(0.2, 0.6, "first"), (1, 1.4, "first")],
                [(0, 0.8, "one"), (0.8, 1.6, "one")],
            ),
        }
        for name, codec in ("in.mkv", "ass"), ("in.mp4", "mov_text"):
            self.titled(name, codec)
            for filters, (cues, chapters) in expected.items():
                with self.subTest(name=name, filters=filters):
                    self.edit(filters, name, "out.mp4")
                    self.assertEqual(self.cues("out.mp4"), cues)
                    self.assertEqual(self.chapters("out.mp4"), chapters)

    def test_a_fade_does_not_split_them(self):
        self.join("Crossfade(0.4)", self.titled("a.mkv", "srt"), self.titled("b.mkv", "srt"), "out.nut")
        chapters = [(0, 0.8, "one"), (0.8, 1.6, "two"), (1.6, 2.4, "one"), (2.4, 3.6, "two")]
        self.assertEqual(self.chapters("out.nut"), chapters)
        self.assertEqual([start for start, _, _ in self.cues("out.nut")], [0.2, 1.2, 1.8, 2.8])

    def test_a_repeated_ass_event_has_its_own_number(self):
        self.edit("Loop(2)", self.titled("in.mkv", "ass"), "out.mkv")
        events = self.ffmpeg("-i out.mkv -map 0:s -c copy -f data -")
        self.assertEqual(re.findall(rb"(\d),0,Default", events), [b"0", b"1", b"2", b"3"])

    def test_subtitles_in_another_format_are_named(self):
        said = self.join("Concat", self.titled("a.mkv", "srt"), self.titled("b.mkv", "ass"), "out.mkv")
        self.assertIn("subtitle track 2 (ass) of b.mkv is dropped", said)

    def test_subtitles_that_are_pictures_are_named(self):
        end_of_display = b"PG" + (9000).to_bytes(4, "big") * 2 + b"\x80\0\0"
        self.put("cues.sup", end_of_display)
        self.ffmpeg(f"-i {self.clip('a.mp4')} -f sup -i cues.sup -map 0 -map 1 -c copy in.mkv")
        said = self.edit("Trim(0, 1)", "in.mkv", "out.mkv")
        self.assertIn("subtitle track 2 (hdmv_pgs_subtitle) is dropped, since only text can follow", said)
        self.assertEqual(self.kinds("out.mkv"), ["video", "audio"])

    def test_tags_are_kept(self):
        colours = {"color_primaries": "bt2020", "color_transfer": "smpte2084", "color_space": "bt2020nc"}
        how = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc -metadata title=Holiday"
        how += " -vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
        self.edit("Reverse", self.clip("in.mp4", f"{how} -metadata:s:a language=fra"), "out.mp4")
        found = self.probe("out.mp4")
        self.assert_fields(found["streams"][0], **colours)
        self.assert_fields(found["streams"][1]["tags"], language="fra")
        self.assert_fields(found["format"]["tags"], title="Holiday")

    def test_a_timecode_moves_or_goes(self):
        self.edit("Trim(1.2, 1.8)", self.clip("in.mov", "-timecode 01:00:00:00"), "out.mov")
        self.assert_fields(self.video("out.mov")["tags"], timecode="01:00:01:05")
        self.assertIn("the timecode is dropped", self.edit("Reverse", "in.mov", "out.mov"))
        self.assert_fields(self.video("out.mov")["tags"], timecode=None)


class Drops(EditTest):
    def test_the_other_frames_keep_their_times(self):
        self.clip("in.mp4")
        kept = [n for n in range(50) if not (n < 5 or 20 <= n < 28 or n >= 46)]
        for name in "out.mp4", "out.mkv", "out.mov", "out.ts", "out.avi", "out.nut", "out.mxf", "out.y4m":
            with self.subTest(name):
                self.drop("FRAME < 5 || FRAME >= 20 && FRAME < 28 || FRAME >= 46", "in.mp4", name)
                if name == "out.y4m":
                    self.assertEqual(self.numbers(name), kept)
                elif name == "out.mxf":
                    shown = [max((k for k in kept if k <= n), default=5) for n in range(46)]
                    self.assert_frames(name, shown, np.arange(46) / 25)
                    self.assert_beeps(name, [(0.42, 10), (1.42, 35)])
                elif name == "out.avi":
                    self.assert_frames(name, kept, np.divide([0, *kept[1:]], 25))
                    self.assert_beeps(name, [(0.42, 10), (1.42, 35)])
                else:
                    self.assert_frames(name, kept, np.subtract(kept, 5) / 25)
                    self.assert_beeps(name, [(0.22, 10), (1.22, 35)])

    def test_a_gap_near_the_end_counts_in_the_length(self):
        self.drop("FRAME >= 10 && FRAME < 48", self.clip("in.mp4"), "out.mp4")
        self.assert_frames("out.mp4", [*range(10), 48, 49], np.divide([*range(10), 48, 49], 25))
        self.assert_fields(self.video("out.mp4"), duration="2.000000")
        self.assertEqual(self.probe("out.mp4")["format"]["duration"][:3], "2.0")
