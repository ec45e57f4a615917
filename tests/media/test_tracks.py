"""Sound, subtitles, chapters and metadata travel with the video."""

import subprocess

import numpy as np

from tests.media.harness import H264, SOUND, VIDEO, MediaTest

METADATA = """;FFMETADATA1
title=Holiday
camera=Box Brownie
[CHAPTER]
TIMEBASE=1/1000
START=0
END=400
title=One
[CHAPTER]
TIMEBASE=1/1000
START=400
END=1000
title=Two
"""


def tags(thing):
    return {key.lower(): value for key, value in thing.get("tags", {}).items()}


class Tracks(MediaTest):
    def many(self):
        self.write("s.srt", "1\n00:00:00,100 --> 00:00:00,900\nhello\n")
        self.write("meta.txt", METADATA)
        self.ffmpeg(
            f"{VIDEO} {SOUND} -f lavfi -i sine=f=880:d=1 -i s.srt -i meta.txt -map 0 -map 1 -map 2 -map 3"
            f" -map_metadata 4 {H264} -c:a aac -c:s srt -metadata:s:a:1 language=fra"
            " -attach meta.txt -metadata:s:t mimetype=text/plain in.mkv"
        )
        return "in.mkv"

    def codecs(self, name):
        return [
            s.get("codec_name", s["codec_type"])
            for s in self.probe(name)["streams"]
            if s["codec_type"] != "data"
        ]

    def test_everything_is_copied_or_converted(self):
        self.many()
        for name, codecs, notes in (
            ("out.mkv", ["h264", "aac", "aac", "subrip", "attachment"], []),
            ("out.mp4", ["h264", "aac", "aac", "mov_text"], ["as mov_text", "attachment track 4"]),
            (
                "out.webm",
                ["vp9", "opus", "opus", "webvtt"],
                ["as opus", "(aac, fra)", "as webvtt", "is dropped"],
            ),
        ):
            with self.subTest(name):
                said = self.copy("in.mkv", name).splitlines()
                self.assertEqual(len(said), len(notes), said)
                for note, line in zip(notes, said, strict=True):
                    self.assertIn(note, line)
                self.assertEqual(self.codecs(name), codecs)
                found = self.probe(name)
                self.assertEqual(tags(found["streams"][2])["language"], "fra")
                self.assert_fields(tags(found["format"]), title="Holiday", camera="Box Brownie")
                self.assertEqual([tags(chapter)["title"] for chapter in found["chapters"]], ["One", "Two"])
                self.assertIn(b"hello", self.ffmpeg(f"-i {name} -map 0:s -f srt -"))
        packets = "-map 0:a:1 -c copy -f data -"
        for name in "out.mkv", "out.mp4":
            self.assertEqual(self.ffmpeg(f"-i {name} {packets}"), self.ffmpeg(f"-i in.mkv {packets}"))

    def test_what_is_dropped_is_named(self):
        said = self.copy(self.many(), "out.gif")
        for part in (
            "audio track 1 (aac)",
            "audio track 2 (aac, fra)",
            "subtitle track 3 (subrip)",
            "chapters",
        ):
            self.assertRegex(said, part.replace("(", r"\(").replace(")", r"\)") + " (is|are) dropped")

    def test_an_excerpt_cuts_subtitles_and_chapters(self):
        self.many()
        for name in "out.mkv", "out.mp4":
            self.copy("--frames", "5:8", "in.mkv", name)
            self.assertIn(
                b"00:00:00,000 --> 00:00:00,300\nhello", self.ffmpeg(f"-i {name} -map 0:s -f srt -")
            )
            (chapter,) = self.probe(name)["chapters"]
            self.assertEqual((tags(chapter)["title"], float(chapter["start_time"])), ("Two", 0))

    def test_sound_that_the_container_refuses(self):
        for codec, layout in ("pcm_s16le", "mono"), ("pcm_s24le", "5.1"), ("flac", "stereo"):
            with self.subTest(codec):
                self.ffmpeg(
                    f"{VIDEO} {SOUND} {H264} -c:a {codec} -af aformat=channel_layouts={layout} in.mkv"
                )
                self.assertIn("is re-encoded as aac", self.copy("in.mkv", "out.mp4"))
                self.assert_fields(
                    self.probe("out.mp4")["streams"][1], codec_name="aac", channel_layout=layout
                )
                before, after = self.sound("in.mkv")[:43000], self.sound("out.mp4")[:43000]
                self.assertGreater(np.corrcoef(before, after)[0, 1], 0.99)

    def test_a_gap_in_converted_sound_stays_a_gap(self):
        self.ffmpeg(
            f"""{VIDEO} {SOUND} {H264} -af "aselect='not(between(t,0.3,0.6))'" -c:a pcm_s16le in.mkv"""
        )
        self.copy("in.mkv", "out.mp4")
        sound = np.abs(self.sound("out.mp4"))
        self.assertLess(sound[17000:24000].max(), 50)
        self.assertGreater(sound[40000:43000].max(), 3000)

    def test_a_cover_is_kept_and_is_not_the_input(self):
        self.save("cover.jpg", np.zeros((128, 128, 3)))
        self.ffmpeg(
            f"-i {self.base()} -i cover.jpg -map 0 -map 1 -c copy -disposition:v:1 attached_pic in.mp4"
        )
        for source, name in ("in.mp4", "out.mkv"), ("out.mkv", "out.mp4"):
            self.assertEqual(self.copy(source, name), "")
            video, _, cover = self.probe(name)["streams"]
            self.assert_fields(video, width=64, nb_read_frames="10")
            self.assertEqual((cover["width"], cover["disposition"]["attached_pic"]), (128, 1))

    def test_sound_comes_through_a_pipe(self):
        self.ffmpeg(f"-f lavfi -i testsrc=s=64x48:r=10:d=4 -f lavfi -i sine=d=4 {H264} -c:a flac in.mkv")
        for options, seconds in ((), 4), (("--frames", "10:20"), 1):
            with subprocess.Popen(["cat", "in.mkv"], cwd=self.folder, stdout=subprocess.PIPE) as source:
                self.copy(*options, "-", "out.mkv", stdin=source.stdout)
            self.assertAlmostEqual(len(self.sound("out.mkv")) / 44100, seconds, delta=0.11)

    def test_sound_alone_is_refused(self):
        self.ffmpeg(f"{SOUND} in.wav")
        self.refused("in.wav", "out.mp4", saying="in.wav: it holds no video")
