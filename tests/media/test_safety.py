"""Bad input is named, and no fault costs the user a file."""

import os
import resource
import signal
import subprocess

from tests.media.harness import H264, IDENTITY, SOUND, VIDEO, MediaTest, noise

HEADER = b"YUV4MPEG2 W64 H48 F10:1 C420jpeg\n"
FRAME = b"FRAME\n" + bytes([100]) * (64 * 48 * 3 // 2)


class BadInput(MediaTest):
    def test_a_file_that_is_cut_short(self):
        for name, how in {
            "in.mp4": f"{SOUND} {H264} -g 1 -movflags +faststart",
            "in.mkv": f"{H264} -g 1",
            "in.avi": "-c:v mjpeg",
            "in.ts": f"{H264} -g 1",
            "in.mxf": "-c:v mpeg2video -g 1 -vf setpts=N/25/TB -r 25",
            "in.dv": "-vf setpts=N/25/TB,scale=720:576 -r 25 -pix_fmt yuv420p",
            "in.y4m": "-pix_fmt yuv420p",
            "in.gif": "-gifflags 0",
        }.items():
            with self.subTest(name):
                self.ffmpeg(f"{VIDEO} {how} {name}")
                whole, data = self.seen(name), self.read(name)
                self.put(name, data[: len(data) * 3 // 4 | 1])
                self.assertRegex(
                    self.copy("--lossless", name, "out.mkv", status=1), rf"{name}: (cut short|damaged): .*\d"
                )
                kept = self.seen("out.mkv")
                (self.folder / "out.mkv").unlink()
                self.assertIn(len(kept), range(2, 10))
                self.assert_near(kept[:-1], whole[: len(kept) - 1])

    def test_the_shortfall_is_counted_even_at_a_clean_cut(self):
        self.ffmpeg(f"{VIDEO} {H264} -g 1 -movflags +faststart in.mp4")
        packet = self.probe("in.mp4", "-show_entries", "packet=pos")["packets"][6]
        self.put("in.mp4", self.read("in.mp4")[: int(packet["pos"])])
        self.assertIn("only 6 of 10 frames", self.copy("in.mp4", "out.mp4", status=1))
        self.assert_fields(self.video("out.mp4"), nb_read_frames="6")

    def test_frames_lost_in_the_middle(self):
        self.ffmpeg(f"{VIDEO} {H264} -g 1 -cluster_time_limit 200 in.mkv")
        at = int(self.probe("in.mkv", "-show_entries", "packet=pos")["packets"][4]["pos"])
        data = self.read("in.mkv")
        self.put("in.mkv", data[: at - 8] + bytes(16) + data[at + 8 :])
        self.assertRegex(self.copy("in.mkv", "out.mp4", status=1), r"in.mkv: damaged: only \d of 10 frames")
        self.assertEqual(self.times("out.mp4")[-1], 0.9)

    def test_unreadable_input(self):
        self.put("nomoov.mp4", self.read(self.base())[:2000])
        self.put("empty.mp4", b"")
        self.write("words.txt", "Some words, and no pictures.\n" * 99)
        self.write("list.mp4", "ffconcat version 1.0\nfile base.mp4\n")
        (self.folder / "folder").mkdir()
        for name, cause in {
            "nomoov.mp4": "cannot read: moov atom not found",
            "empty.mp4": "the file is empty",
            "words.txt": "not an image or a video",
            "list.mp4": "a playlist",
            "folder": "the folder holds no images",
            "missing.mp4": "No such file",
            "file:base.mp4": "No such file",
            "concat:base.mp4|base.mp4": "No such file",
        }.items():
            with self.subTest(name):
                self.refused(name, "out.mp4", saying=f"{name}: {cause}")


class Names(MediaTest):
    def test_a_name_is_a_path(self):
        data = self.read(self.base())
        for name in "take1:final.mp4", "CLIP.MP4", "mon été [1].mp4", "50%d.mp4", "video.png":
            self.copy(self.put(name, data), f"pipe:{name}.mp4")
            self.assertEqual(len(self.probe(f"pipe:{name}.mp4")["streams"]), 2)

    def test_an_existing_file_wins_over_a_pattern(self):
        self.save("a1.png", noise(2, 2))
        self.save("a%d.png", noise(3, 3))
        self.save("b%d.png", noise(4, 4))
        self.copy("a%d.png", "b%d.png")
        self.assert_near(self.load("b%d.png"), noise(3, 3))

    def test_content_decides_the_format(self):
        for kind, name in ("JPEG", "a.png"), ("PNG", "a.jpg"), ("BMP", "a"):
            self.copy(self.save(name, noise(9, 9, 1).repeat(3, axis=2), format=kind), "out.png")
            self.assert_near(self.load("out.png"), self.load(name), 2)

    def test_the_output_is_never_the_input(self):
        data = self.read(self.base())
        (self.folder / "soft.mp4").symlink_to("base.mp4")
        os.link(self.folder / "base.mp4", self.folder / "hard.mp4")
        for name in "./base.mp4", "soft.mp4", "hard.mp4":
            self.refused("base.mp4", name, saying="would replace the input")
        self.assertEqual(self.read("base.mp4"), data)
        self.save("f1.png", noise(2, 2))
        self.refused("f%d.png", "./f%d.png", saying="would replace the input")
        self.refused("*.png", ".", saying="would replace the input")

    def test_an_older_file_keeps_its_link_and_mode(self):
        (self.folder / self.put("real.png", b"old")).chmod(0o640)
        (self.folder / "link.png").symlink_to("real.png")
        self.copy(self.save("in.png", noise(2, 2)), "link.png")
        self.assert_near(self.load("real.png"), noise(2, 2))
        self.assertEqual((self.folder / "real.png").stat().st_mode & 0o777, 0o640)

    def test_a_missing_folder(self):
        self.base()
        for name in "none/out.mp4", "none/%d.png":
            self.refused("base.mp4", name, saying=f"{name}: cannot write: No such file")


class Faults(MediaTest):
    def midway(self, output):
        """Starts a job on a pipe, and returns once it has taken in far more frames than its queues hold."""
        process = self.start(*IDENTITY, "-", output, stdin=subprocess.PIPE)
        process.stdin.buffer.write(HEADER + FRAME * 200)
        process.stdin.flush()
        return process

    def test_an_interrupt_keeps_the_work_beside_an_older_file(self):
        self.put("out.mp4", b"old")
        self.put("out.partial.mp4", b"older")
        process = self.midway("out.mp4")
        process.send_signal(signal.SIGINT)
        process.wait(60)
        self.assertIn("out.partial2.mp4", self.finish(process, 130)[1])
        self.assertEqual((self.read("out.mp4"), self.read("out.partial.mp4")), (b"old", b"older"))
        self.assertGreater(int(self.video("out.partial2.mp4")["nb_read_frames"]), 50)

    def test_an_interrupted_sequence(self):
        self.put("1.png", b"old")
        process = self.midway("%d.png")
        process.send_signal(signal.SIGINT)
        process.wait(60)
        self.assertIn("frames.partial/", self.finish(process, 130)[1])
        self.assertEqual((self.listing(), self.read("1.png")), (["1.png", "frames.partial"], b"old"))
        self.assertEqual(self.load("frames.partial/50.png").shape, (48, 64, 3))

    def test_a_kill_leaves_the_older_file(self):
        self.put("out.y4m", b"old")
        process = self.midway("out.y4m")
        process.kill()
        process.wait(60)
        self.assertEqual(self.read("out.y4m"), b"old")

    def test_a_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

        self.save("in.png", noise(200, 200))
        for name in "out.mp4", "out.mkv", "out.y4m", "out.png", "out.jpg", "out%d.png":
            with self.subTest(name):
                shown = self.put(name.replace("%d", "1"), b"old")
                before = self.listing()
                self.assertIn(
                    f"{shown}: cannot write: File too large",
                    self.copy("in.png", name, status=1, preexec_fn=limit),
                )
                self.assertEqual((self.listing(), self.read(shown)), (before, b"old"))

    def test_a_closed_pipe(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.assertIn(
            "Broken pipe", self.copy(self.put("in.y4m", HEADER + FRAME), "-", status=1, stdout=writing)
        )

    def test_an_interrupt_ends_a_wait_for_a_stalled_pipe(self):
        process = self.start(*IDENTITY, self.put("in.y4m", HEADER + FRAME * 500), "-")
        process.stdout.buffer.read(9)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 130)

    def test_standard_input_to_standard_output(self):
        with (
            open(self.folder / self.put("in.y4m", HEADER + FRAME * 3), "rb") as source,
            open(self.folder / "out", "wb") as sink,
        ):
            self.assertEqual(self.copy("-", "-", stdin=source, stdout=sink), "")
        self.assert_near(self.decode("out", "yuv420p"), self.decode("in.y4m", "yuv420p"), 1)
        self.assert_fields(self.video("out"), r_frame_rate="10/1")
