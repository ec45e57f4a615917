"""A folder of clips goes to a folder of clips."""

import numpy as np

from tests.media.harness import SOUND, VIDEO, MediaTest, scene


class Clips(MediaTest):
    def setUp(self):
        super().setUp()
        (self.folder / "in").mkdir()
        self.ffmpeg(f"{VIDEO} {SOUND} in/a2.mkv -t 0.5 -r 25 in/a10.mpg")
        self.write("in/notes.txt", "")

    def names(self, folder):
        return sorted(path.name for path in (self.folder / folder).iterdir())

    def test_each_clip_is_a_job_of_its_own(self):
        self.write("t.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
        self.write("s.vp", "import std; {(array)t, img} > main > img { img > Lut(t) > img; }")
        said = self.vpi("--jit=tcc", "--lossless", "s.vp", "t.cube", "in", "out/")[1]
        self.assertRegex(said, "(?s)1 of 2: in/a2.mkv.*2 of 2: in/a10.mpg.*2 of 2 clips done\n$")
        self.assertEqual(self.names("out"), ["a10.mp4", "a2.mkv"])
        self.assert_near(self.seen("out/a2.mkv"), 255 - self.seen("in/a2.mkv"))
        self.assertEqual(len(self.probe("out/a10.mp4")["streams"]), 2)

    def test_it_carries_on_past_a_bad_one(self):
        self.put("in/a1.mp4", b"no video")
        said = self.copy("in/*", "out/", "--format=webm", status=1)
        self.assertTrue(said.endswith("2 of 3 clips done; 1 failed: in/a1.mp4\n"), said)
        self.assertEqual(self.names("out"), ["a10.webm", "a2.webm"])

    def test_arrays_and_stills_get_endings_of_their_own(self):
        self.write(
            "s.vp", "(stream)s > main > {last, (array)n} { (array)n[1]; f@s { last = f; n[0] += 1; } }"
        )
        self.vpi("--jit=tcc", "s.vp", "in/*.mkv", "out/", "out/")
        self.assertEqual(self.names("out"), ["a2.npy", "a2.png"])
        self.assert_near(np.load(self.folder / "out/a2.npy"), [10])

    def test_tables_get_endings_of_their_own(self):
        self.write("s.vp", "(stream)s > main > {s, (table)t} { f@s { emit(t, frame = FRAME); } }")
        self.vpi("--jit=tcc", "s.vp", "in/*.mkv", "out/", "out/")
        self.write("t.vp", "(stream)s > main > (table)t { f@s { emit(t, frame = FRAME); } }")
        self.vpi("--jit=tcc", "t.vp", "in/*.mkv", "lines/", "--format=jsonl")
        self.assertEqual(self.names("out"), ["a2.csv", "a2.mkv"])
        self.assertEqual(self.names("lines"), ["a2.jsonl"])

    def test_nothing_is_begun_that_would_lose_a_file(self):
        self.refused("in", "in", saying="would replace the input in/a2.mkv")
        self.refused("in", "out.mp4", saying="give a folder")
        self.put("in/a10.mp4", b"")
        self.refused("in", "out/", saying="out/a10.mp4: two outputs are given this file")

    def test_images_come_first_with_a_note(self):
        self.save("in/cover.png", scene())
        self.assertIn("only the images are read", self.copy("in", "out/"))
        self.assertEqual(self.names("out"), ["cover.png"])
