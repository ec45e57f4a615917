"""--shard, and the recipe in docs/sharding.md."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

from tests.cli.harness import ROOT, TIMEOUT, VPI, CommandTest
from tests.repl.harness import counting_clip

MANUAL = (ROOT / "docs/sharding.md").read_text(encoding="utf-8")
LOOKS_BACK = "img > main > img { p@img { p = (p + <1,0,-1>p + <0,0,-2>p) / 3 + FRAME + 10 * TIME; } }"


class Shards(CommandTest):
    def shell(self, command):
        path = f"{Path(VPI).parent}:{os.environ['PATH']}"
        settings = {**os.environ, "PATH": path, "HOME": str(self.folder)}
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.folder,
            env=settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_the_recipe_equals_one_run(self):
        self.write("filter.vp", LOOKS_BACK)
        sources = "-f lavfi -i testsrc2=s=96x64:r=30000/1001:d=1.67 -f lavfi -i sine=d=1.67"
        self.shell(f"ffmpeg -v error {sources} -g 9 -bf 2 in.mp4")
        for section in "On one machine", "Joining":
            text = re.search(rf"## {section}(.*?)\n## ", MANUAL, re.DOTALL)[1]
            for recipe in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
                self.shell(recipe)
        self.vpi("filter.vp", "in.mp4", "whole.mkv", "--lossless")
        whole = self.load_video("whole.mkv", 96, 64)
        self.assertEqual(len(whole), 51)
        probe = "ffprobe -v error -select_streams v -show_entries packet=pts_time -of csv=p=0 "
        sound = "ffmpeg -v error -i {} -map 0:a -c copy -f md5 -"
        for out, tolerance in ("out.mkv", 0), ("unchecked.mkv", 0.004):
            np.testing.assert_array_equal(self.load_video(out, 96, 64), whole)
            times = [np.array(self.shell(probe + name).split(), float) for name in (out, "whole.mkv")]
            np.testing.assert_allclose(times[0], times[1], atol=tolerance)
            self.assertEqual(self.shell(sound.format(out)), self.shell(sound.format("in.mp4")))

    def test_parts_share_out_a_range_or_a_made_stream(self):
        counting_clip(self.folder / "clip.mkv")
        self.write("in.vp", "img > main > n { n = FRAME; }")
        self.write("made.vp", "(stream)s[1, 1, 7, 25]; f@s { print(FRAME); }")
        for arguments, frames in (
            (["in.vp", "clip.mkv", "--frames=5:12"], range(5, 12)),
            (["made.vp"], range(7)),
        ):
            parts = [self.vpi(*arguments, f"--shard={k}/3")[0].split() for k in (1, 2, 3)]
            self.assertEqual([len(part) for part in parts], [3, 2, 2])
            self.assertEqual(sum(parts, []), [str(frame) for frame in frames])

    def test_history_in_a_block_that_frames_skip(self):
        counting_clip(self.folder / "clip.mkv")
        look = "p@f { if (p.x + p.y == 0) print(FRAME, <0,0,-1>p.R); }"
        for script, skips in (
            (f"(stream)v > main {{ f@v {{ if (FRAME % 7 == 0) {look} }} }}", True),
            (f"(stream)v > main {{ f@v {{ if (FRAME % 7) continue; {look} }} }}", True),
            (f"f > Look > {{}} {{ {look} }} f > main {{ if (FRAME % 7 == 0) f > Look; }}", True),
            (f"f > main(on = 1) {{ if (on > 0) {look} }}", False),
        ):
            with self.subTest(script):
                whole = self.vpi(self.write("a.vp", script), "clip.mkv")[0]
                parts = [self.vpi("a.vp", "clip.mkv", f"--shard={k}/4") for k in (1, 2, 3, 4)]
                self.assertEqual("".join(out for out, _ in parts), whole)
                self.assertEqual("computes all earlier frames" in parts[2][1], skips)
                self.assertEqual(self.vpi("a.vp", "clip.mkv", "--frames=30:")[0], parts[3][0])
                self.assertGreater(len({line.split()[1] for line in whole.splitlines()}), 4)

    def test_what_cannot_be_split_is_refused_with_the_reason(self):
        counting_clip(self.folder / "clip.mkv")
        for script, part, reason in (
            (
                "img > main > img { n = n@last + 1; p@img { p = n; } }",
                "1/2",
                "'@last' makes each frame depend",
            ),
            ("(stream)v > main > v { f@v { seen += 1; p@f { p = seen; } } }", "1/2", "'seen' carries"),
            (
                "(stream)v > main > v { f@v { top = f[0, 0].R; } f@v { p@f { p = top; } } }",
                "2/2",
                "'top' carries",
            ),
            (LOOKS_BACK, "1/41", "40 frames are too few for 41 parts"),
        ):
            with self.subTest(script):
                _, err = self.vpi(
                    self.write("a.vp", script), "clip.mkv", "out.mkv", "--shard", part, status=1
                )
                self.assertIn(reason, err)
                self.assertFalse((self.folder / "out.mkv").exists())
        for part in "0/4", "5/4", "2", "1/x":
            self.assertIn("such as 2/4", self.vpi("a.vp", "--shard", part, status=2)[1])
