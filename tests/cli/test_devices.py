"""Frames dealt to several GPUs, and GPUs that fail midway, on the test-only device."""

import re

from tests.cli.harness import CommandTest, noise_clip

FRAMES = 40
SCRIPTS = {
    # A table from before the frames, and numbers that are carried.
    "counting": """(stream)v > main > v {
        (array)curve[256];
        c@curve { c = c.x * c.x / 255; }
        curve[0] = 1;
        seen = 0;
        f@v {
            p@f { p = curve[(<-1,0>p.G + <0,1>p.R) / 2]; }
            total = 0;
            p@f { total += p.B; }
            seen += total % 7;
            p@f { p.R += seen; }
            print(FRAME, total, seen);
        }
        print(seen);
    }""",
    "history": "img > main > img { (p, old)@(img, img@last) { p = (p + <1,0,-1>p + 2 * old) / 4; } }",
}


class Devices(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "in.y4m").write_bytes(noise_clip((40, 24), FRAMES, levels=(16, 235), seed=5))
        for name, text in SCRIPTS.items():
            self.write(f"{name}.vp", text)

    def run_script(self, name, *options, pipe=False, **settings):
        source = {"piped": "in.y4m"} if pipe else {}
        files = "-" if pipe else "in.y4m", "out.y4m"
        return self.on_test_device(f"{name}.vp", *files, *options, **source, **settings)

    def wanted(self, name):
        return self.run_script(name, "--jit=off")[0]

    def test_every_card_gets_frames_and_no_byte_changes(self):
        for name, cards, side in (
            ("counting", "0,1", "--device=gpu"),
            ("history", "all", "--device=gpu"),
            ("history", "2,2", "--device=gpu"),
        ):
            with self.subTest(name, cards=cards):
                got, said = self.run_script(name, side, f"--gpu={cards}", "--stats", faults="cards=3")
                self.assertEqual(got, self.wanted(name))
                dealt = re.findall(r"dealt to GPU (\d): [1-9]", said)
                self.assertEqual(",".join(dealt), cards.replace("all", "0,1,2"))

    def test_the_cpu_and_a_card_both_take_frames(self):
        self.write(
            "waves.vp",
            """main() {
                (stream)v[24, 8, 1500, 25];
                f@v {
                    (p, old)@(f, f@last) { p = old / 2 + random(p.x, FRAME) * 99; sum += p.G; }
                    print(sum);
                }
            }""",
        )
        wanted, _ = self.on_test_device("waves.vp", "--device=cpu")
        # The card is of no use until its code is in the cache.
        self.on_test_device("waves.vp", "--split=100", "--frames=0:2")
        got, said = self.on_test_device("waves.vp", "--stats", faults="delay=0", env={"VPI_DEAL_FRAMES": "1"})
        self.assertEqual(got, wanted)
        self.assertRegex(said, r"dealt to GPU 0: [1-9]\d* frames\ndealt to the CPU: [1-9]\d* frames")

    def test_splits_on_two_cards(self):
        got, _ = self.run_script("history", "--split=50", "--gpu=0,1", faults="cards=2")
        self.assertEqual(got, self.wanted("history"))

    def test_a_card_that_is_not_there(self):
        _, said = self.run_script("history", "--device=gpu", "--gpu=0,2", faults="cards=2", status=1)
        self.assertIn("there is no GPU 2: this machine has 2", said)
        for wrong in "0,", "one", "0,1,2,3,4,5,6,7,8":
            self.assertIn(f"not '{wrong}'", self.run_script("history", f"--gpu={wrong}", status=2)[1])

    def test_one_of_two_cards_dies_under_a_pipe(self):
        for fault in "only=1,launch=9", "only=0,finish=14", "only=1,any=40":
            with self.subTest(fault):
                got, said = self.run_script(
                    "counting", "--device=gpu", "--gpu=0,1", pipe=True, faults=f"cards=2,{fault}"
                )
                self.assertEqual(got, self.wanted("counting"))
                self.assertRegex(said, rf"\Avpi: going on without GPU {fault[5]}: .+\n\Z")

    def test_the_only_card_dies_under_a_pipe(self):
        for fault in "launch=20", "finish=31", "any=150":
            with self.subTest(fault):
                got, said = self.run_script("counting", "--split=100", pipe=True, faults=fault)
                self.assertEqual(got, self.wanted("counting"))
                self.assertRegex(said, r"\Avpi: running on the CPU, .+\n\Z")

    def test_lost_history_needs_a_file_to_start_again(self):
        options, faults = ("--device=gpu", "--gpu=0,1"), "cards=2,only=1,finish=12"
        self.assertEqual(self.run_script("history", *options, faults=faults)[0], self.wanted("history"))
        _, said = self.run_script("history", "--split=100", pipe=True, faults="finish=30", status=1)
        self.assertIn("a pipe cannot be read again", said)

    def test_a_named_pipe_gets_each_frame_once_when_the_job_starts_again(self):
        self.write(
            "sums.vp",
            """img > main > sums {
                (array)sums[2];
                (p, old)@(img, img@last) { p = (p + old) / 2; }
                p@img { sums[0] += p.G; }
            }""",
        )
        for script, ending in ("history.vp", "y4m"), ("sums.vp", "csv"):
            with self.subTest(ending):
                self.vpi(script, "--device=cpu", "in.y4m", f"wanted.{ending}")
                (self.folder / f"pipe.{ending}").symlink_to("/dev/stdout")
                (got, _), said = self.on_test_device(
                    script, "--split=100", "in.y4m", f"pipe.{ending}", faults="finish=30"
                )
                self.assertIn("running on the CPU", said)
                self.assertEqual(got, (self.folder / f"wanted.{ending}").read_bytes())

    def test_with_both_cards_dead_the_gpu_cannot_be_had(self):
        got, said = self.run_script(
            "counting", "--device=gpu", "--gpu=0,1", faults="cards=2,launch=9", status=1
        )
        self.assertIsNone(got[1])
        self.assertIn("injected fault", said.splitlines()[-1])
