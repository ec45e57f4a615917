"""YUV inside a GPU's first and last kernels, against the evaluator."""

import os
from unittest import mock

from tests.cli.harness import LAYOUTS, CommandTest, noise_clip

FRAMES = 3
UNPACKED, PACKED = "from the codec's format", "to the codec's format"

POINTS = "p@img { p = (255 - p) * 3 / 4; }"
PART = "p@img { p = p.x > 20 && p.y % 5 < 3 ? (<-1,-1>p + <2,1>p) / 2 : p; }"
ONE_CHANNEL = "p@img { p.R = p.G > 100 ? p.B : p.R; }"
GREY = "p@img { p = abs(<1,0>p.Y - <-1,0>p.Y); }"
POWER = "p@img { p = 255 * pow(p / 255.0, 0.45); }"
BRANCHES = "p@img { if (p.R > 128) { p = <0,1>p; } else { p = sqrt(p * 99); } }"
WARP = "p@img { p = img[img.width - 1 - p.x, p.y / 2]; }"
WRAPPED = "img.border = wrap; p@img { p = (<-3,0>p + <2,2>p) / 2; }"
COUNTING = (
    "(array)count[255]; p@img { if (p.B < 9) continue; count[p.R] += 1; p = 255 - p; } print(count[70]);"
)
TWO_STAGES = "p@img { total += p.G; } p@img { p = p + total % 7; }"
SCRIPTS = POINTS, PART, ONE_CHANNEL, GREY, POWER, BRANCHES, WARP, WRAPPED


class GpuYuv(CommandTest):
    def clip(self, layout="420jpeg", size=(70, 46), scan="p", frames=FRAMES, name="in.y4m"):
        (self.folder / name).write_bytes(noise_clip(size, frames, layout, scan, seed=len(name)))

    def result(self, *arguments):
        """What was printed and written, and standard error. Matroska is for fields, which Y4M drops."""
        got, said = self.on_test_device(*arguments)
        if "out.mkv" in arguments:
            self.vpi(self.write("copy.vp", "(yuv)v > main > (yuv)v {}"), "out.mkv", "out.y4m")
            got = got[0], (self.folder / "out.y4m").read_bytes()
        return got, said

    def check(self, body, *options, schedules=("",), head="img > main > img", files=("in.y4m", "out.y4m")):
        """Returns the statistics of the last schedule."""
        command = self.write("script.vp", f"{head} {{ {body} }}"), *files, *options
        wanted = self.result(*command, "--jit=off")[0]
        for schedule in schedules:
            with mock.patch.dict(os.environ, {"VPI_GPU_SCHEDULE": schedule} if schedule else {}):
                got, said = self.result(*command, "--device=gpu", "--stats")
            self.assertTrue(got == wanted, f"schedule {schedule}")
        return said

    def assert_fused(self, said, unpacks=True, packs=True):
        self.assertEqual((UNPACKED not in said, PACKED not in said), (unpacks, packs), said)

    def test_every_schedule_of_bytes(self):
        self.clip()
        for body in SCRIPTS:
            with self.subTest(body):
                self.assert_fused(
                    self.check(body, schedules="0123" if body in {POINTS, PART, GREY} else "01")
                )

    def test_other_layouts_and_floats(self):
        for layout in list(LAYOUTS)[1:]:
            self.clip(layout)
            for body in PART, ONE_CHANNEL:
                with self.subTest(layout=layout, body=body):
                    self.assert_fused(self.check(body, schedules="01" if LAYOUTS[layout][2] == 8 else "0"))
        self.clip()
        self.assert_fused(self.check(PART, "--float", schedules="0"))
        self.assert_fused(self.check(PART, "--pix-fmt=yuv422p10", schedules="0"))

    def test_the_model_fuses_a_light_filter_but_not_a_wide_one(self):
        self.clip()
        said = self.check(POINTS)
        self.assert_fused(said)
        self.assertIn("; from YUV; to YUV", said)
        self.assert_fused(self.check(TWO_STAGES, schedules="0"))
        wide = "p@img { s = 0; for (k = -40; k <= 40; k++) { s += img[p.x + k, p.y + k].G; } p = s / 81; }"
        self.assert_fused(self.check(wide), unpacks=False, packs=False)

    def test_odd_sizes_and_fields_are_packed_apart(self):
        for size in (69, 46), (70, 45):
            with self.subTest(size):
                self.clip(size=size)
                self.assert_fused(self.check(PART, schedules="012"), packs=False)
        self.clip(size=(70, 44), scan="t")
        said = self.check(PART, "--codec=ffv1", schedules="012", files=("in.y4m", "out.mkv"))
        self.assert_fused(said, packs=False)

    def test_planes_that_are_wanted_after_all(self):
        self.clip(frames=12)
        for body in (
            "p@img { p = abs(p - <0,0,-1>p); }",
            COUNTING,
            POINTS + " print(img[3, 4]);",
            POINTS + " img[3, 4] = #red;",
            "old = img; " + POINTS + " print(old[3, 4]);",
            POINTS + " if (FRAME % 2) { img > drawBox(#red, <2, 2>, [9, 9]) > img; }",
            "",
        ):
            with self.subTest(body):
                self.check(body, schedules=("", "0"))

    def test_two_inputs(self):
        self.clip()
        self.clip(name="other.y4m")
        blend = "(p, q)@(img, b) { p = (p + q) / 2; }"
        self.check(blend, head="{img, b} > main > img", files=("in.y4m", "other.y4m", "out.y4m"))

    def test_a_card_that_fails_at_any_call_loses_no_frame(self):
        self.clip(frames=6)
        command = self.write("script.vp", f"img > main > img {{ {PART} }}"), "in.y4m", "out.y4m"
        wanted = self.on_test_device(*command, "--jit=off")[0]
        for call in range(1, 70, 3):
            with self.subTest(call):
                self.assertTrue(
                    self.on_test_device(*command, "--split=100", faults=f"any={call}")[0] == wanted
                )

    def test_a_card_that_runs_out_of_memory_gives_back_a_pipe_s_frames(self):
        self.clip(size=(256, 128), frames=8)
        script = self.write("script.vp", "img > main > img { p@img { p = p / 4 + <0,0,-1>p * 3 / 4; } }")
        wanted = self.on_test_device(script, "in.y4m", "out.y4m", "--jit=off")[0]
        for size in range(60000, 500000, 40000):
            with self.subTest(size):
                got = self.on_test_device(
                    script,
                    "-",
                    "out.y4m",
                    "--split=100",
                    "--threads=1",
                    faults=f"memory={size}",
                    piped="in.y4m",
                )
                self.assertTrue(got[0] == wanted)
