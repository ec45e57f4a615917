"""--join gives what one run gives, and refuses parts that are not one whole."""

import numpy as np

from tests.media.harness import H264, IDENTITY, MediaTest, lasting

# Frame n has the grey level 20 + 4n. There is a beep at 1 s.
NUMBERED = """-f lavfi -i "nullsrc=s=32x32:r={}, geq=20+4*N:128:128, trim=end_frame=48" """
BEEP = """-f lavfi -i "aevalsrc='between(t,1,1.01)*sin(t*9000)':d=2" """
OPEN_GROUPS = f"{H264} -x264-params keyint=18:scenecut=0:b-adapt=0:bframes=3:open-gop=1"
B_FRAMES = "--crf=8", "--encoder=bf=3", "--encoder=x264-params=scenecut=0:b-adapt=0"
UNEVEN = """-vf "setpts='if(lt(N,20),N,3*N-40)'" -fps_mode passthrough """ + lasting(0.04)
CHAPTERS = ";FFMETADATA1\ntitle=Reel\n[CHAPTER]\nTIMEBASE=1/10\nSTART=5\nEND=15\ntitle=Middle\n"


class JoinTest(MediaTest):
    def clip(self, name="in.mp4", rate="25", options=""):
        self.ffmpeg(f"{NUMBERED.format(rate)} {BEEP} {OPEN_GROUPS} -c:a aac {options} {name}")
        return name

    def shards(self, source, ending, *options, count=3):
        names = [f"part{k}.{ending}" for k in range(1, count + 1)]
        for k, name in enumerate(names, 1):
            self.copy(source, name, f"--shard={k}/{count}", f"--threads={k}", *options)
        return names

    def numbers(self, name):
        levels = self.decode(name, "yuv420p").reshape(-1, 32 * 48)[:, : 32 * 32].mean(axis=1)
        return [round((level - 20) / 4) for level in levels]

    def packets(self, name, track):
        found = self.probe(name, "-select_streams", track, "-show_packets", "-show_data_hash", "crc32")
        return [(p["pts_time"], p.get("duration_time"), p["data_hash"]) for p in found["packets"]]


class Joining(JoinTest):
    def assert_as_one_run(self, source, parts, out, *options):
        self.assertEqual(self.vpi("--join", out, source, *parts), ("", ""))
        self.copy(source, f"whole-{out}", *options)
        np.testing.assert_array_equal(
            self.decode(out), np.concatenate([self.decode(p) for p in sorted(parts)])
        )
        self.assertEqual(self.times(out), self.times(f"whole-{out}"))
        self.assertEqual(self.packets(out, "a"), self.packets(f"whole-{out}", "a"))
        self.assertEqual(
            self.probe(out)["format"]["duration"], self.probe(f"whole-{out}")["format"]["duration"]
        )
        self.assertNotIn(b"vpi part", self.read(out))

    def test_constant_and_variable_rates(self):
        for source, rate, options, ending, out in (
            ("ntsc.mp4", "30000/1001", "", "mkv", "a.mp4"),
            ("rounded.mkv", "24000/1001", "", "mp4", "b.mov"),
            ("uneven.mp4", "25", UNEVEN, "mkv", "c.mp4"),
            ("broadcast.ts", "25", "", "mov", "d.mkv"),
            ("interlaced.ts", "25", "-flags +ildct -top 1", "mkv", "e.ts"),
        ):
            with self.subTest(source):
                parts = self.shards(self.clip(source, rate, options), ending, *B_FRAMES)
                self.assertIn(
                    "B", [f.get("pict_type") for f in self.probe(parts[1], "-show_frames")["frames"]]
                )
                self.assert_as_one_run(source, [parts[2], parts[0], parts[1]], out, *B_FRAMES)
                self.assertEqual(self.numbers(out), list(range(48)))

    def test_other_codecs(self):
        self.clip()
        for ending, out, options in (
            ("mkv", "a.mkv", ["--lossless"]),
            ("mkv", "b.mp4", ["--codec=libx265", "--preset=ultrafast"]),
            ("mov", "c.mov", ["--codec=prores"]),
            ("nut", "d.nut", []),
        ):
            with self.subTest(out):
                self.assert_as_one_run(
                    "in.mp4", self.shards("in.mp4", ending, *options, count=2), out, *options
                )

    def test_subtitles_chapters_and_tags(self):
        self.write("in.srt", "1\n00:00:00,500 --> 00:00:01,500\nAcross the seam\n")
        self.write("in.txt", CHAPTERS)
        tags = "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc -vf setsar=4/3"
        self.clip("plain.mp4", options=f"{tags},setparams=color_primaries=bt2020:color_trc=arib-std-b67")
        sources = "-i plain.mp4 -i in.srt -i in.txt -map_metadata 2"
        self.ffmpeg(f"{sources} -c copy -c:s mov_text -timecode 10:00:00:00 in.mov")
        self.vpi("--join", "out.mp4", "in.mov", *self.shards("in.mov", "mkv", count=2))
        found = self.probe("out.mp4")
        self.assert_fields(found["streams"][0], color_transfer="arib-std-b67", sample_aspect_ratio="4:3")
        self.assertEqual(found["streams"][0]["tags"]["timecode"], "10:00:00:00")
        self.assertEqual(found["format"]["tags"]["title"], "Reel")
        self.assertEqual(found["chapters"], self.probe("in.mov")["chapters"])
        self.assertIn(b"00:00:00,500 --> 00:00:01,500\nAcross the seam", self.ffmpeg("-i out.mp4 -f srt -"))

    def test_ranges(self):
        self.clip()
        for name, frames in ("a.mkv", "10:11"), ("b.mkv", "11:30"), ("c.mkv", "30:40"):
            self.copy("in.mp4", name, "--frames", frames, "--crf=8")
        err = self.vpi("--join", "out.mp4", "in.mp4", "a.mkv", "b.mkv", "c.mkv", status=1)[1]
        self.assertIn(
            "frames 0:10 are missing, before a.mkv; to join less than the whole, give --frames", err
        )
        self.vpi("--join", "picked.mp4", "in.mp4", "a.mkv", "b.mkv", "c.mkv", "--frames=10:40")
        parts = self.shards("in.mp4", "mkv", "--from=0.4", "--to=00:00:01:15", "--crf=8", count=2)
        self.vpi("--join", "shared.mp4", "in.mp4", *parts)
        for name in "picked.mp4", "shared.mp4":
            self.assertEqual(self.numbers(name), list(range(10, 40)))
            self.assertEqual(self.times(name), [n / 25 for n in range(30)])
            self.assertAlmostEqual(np.argmax(abs(self.sound(name)) > 8000) / 44100, 0.6, delta=0.005)

    def test_a_sequence_keeps_its_rate(self):
        self.ffmpeg(f"{NUMBERED.format(25)} -frames:v 6 %d.png")
        self.vpi("--join", "out.mp4", "%d.png", *self.shards("%d.png", "mkv", "--fps=10", "--crf=8", count=2))
        self.assertEqual(self.numbers("out.mp4"), list(range(6)))
        self.assertEqual(self.times("out.mp4"), [n / 10 for n in range(6)])


class Refusals(JoinTest):
    def refuse(self, *files, saying, out="out.mp4", status=1):
        before = {name: self.read(name) for name in self.listing()}
        self.assertIn(saying, self.vpi("--join", out, *files, status=status)[1])
        self.assertEqual({name: self.read(name) for name in self.listing()}, before)

    def test_parts_that_are_not_one_whole(self):
        one, two, three = self.shards(self.clip(), "mkv")
        self.put("out.mp4", b"older")
        self.refuse("in.mp4", one, three, saying="frames 16:32 (part 2 of 3) are missing, after part1.mkv")
        self.refuse("in.mp4", two, three, saying="frames 0:16 (part 1 of 3) are missing, before part2.mkv")
        self.refuse("in.mp4", one, saying="frames 16:48 (parts 2 to 3) are missing")
        self.refuse("in.mp4", one, two, two, three, saying="part2.mkv: it repeats frames 16:32 of part2.mkv")
        self.refuse("in.mp4", one, two, three, "--frames=:20", saying="do not lie within --frames")
        self.put("cut.mkv", self.read(three)[:-600])
        self.refuse("in.mp4", one, two, "cut.mkv", saying="cut.mkv: cut short")
        self.ffmpeg(f"-i {three} -c copy -frames:v 9 short.mkv")
        self.refuse("in.mp4", one, two, "short.mkv", saying="it holds 9 frames, and frames 32:48 are 16")
        self.ffmpeg(f"-itsscale 2 -i {two} -c copy -an slow.mkv")
        self.refuse("in.mp4", one, "slow.mkv", three, saying="frame 17 comes 0.080 seconds into it")
        self.refuse("in.mp4", one, "absent.mkv", three, saying="absent.mkv: No such file")

    def test_foreign_parts(self):
        one, two = self.shards(self.clip(), "mkv", count=2)
        other = self.clip("other.mp4", options="-crf 30")
        self.refuse(other, one, two, saying="part1.mkv: it was made from another input than other.mp4")
        for arguments, saying in (
            ([*IDENTITY, other], "odd.mkv: it was made from another input than in.mp4"),
            ([*IDENTITY, "in.mp4", "--crf=30"], "differs from part1.mkv in its codec settings"),
            ([*IDENTITY, "in.mp4", "--pix-fmt=yuv444p"], "in its pixel format"),
            ([*IDENTITY, "in.mp4", "--lossless"], "in its codec;"),
            (["--jit=tcc", "-e", "p = 255 - p", "in.mp4"], "odd.mkv: it was made by another script"),
        ):
            with self.subTest(saying):
                self.vpi(*arguments, "odd.mkv", "--shard=2/2")
                self.refuse("in.mp4", one, "odd.mkv", saying=saying)
        # A copy of a part is not that part.
        self.copy(two, "copy.mkv")
        self.refuse("in.mp4", one, "copy.mkv", saying="copy.mkv: it does not say which frames it holds")
        self.refuse("in.mp4", *self.shards("in.mp4", "mkv", "--fps=10", count=1), saying="made with --fps")

    def test_parts_from_before_and_after_an_edit_to_a_nested_import(self):
        self.clip()
        self.write("near.vp", 'import "far.vp"; img > Near > img { img > Far > img; }')
        self.write("main.vp", 'import "near.vp"; img > main > img { img > Near > img; }')
        for k in 1, 2:
            self.write("far.vp", f"img > Far > img {{ p@img {{ p += {k}; }} }}")
            self.vpi("--jit=tcc", "main.vp", "in.mp4", f"part{k}.mkv", f"--shard={k}/2")
        self.refuse("in.mp4", "part1.mkv", "part2.mkv", saying="it was made by another script")

    def test_outputs_and_usage(self):
        (part,) = self.shards(self.clip(), "mkv", "--lossless", count=1)
        for read in "in.mp4", part:
            self.refuse("in.mp4", part, out=read, saying="the output would replace the input")
        self.refuse("in.mp4", part, saying="out.mp4: this kind of file cannot hold the parts' ffv1 video")
        self.refuse("in.mp4", part, out="out.gif", saying="--join writes .mp4")
        self.refuse("in.mp4", saying="takes the output, the input and the parts", status=2)
        self.refuse("in.mp4", part, "--crf=3", saying="--crf does not go with --join", status=2)
