"""CPU and GPU together, on the test-only device: splits, boundaries, automatic placement and faults."""

import json
import re

from tests.cli.harness import ROOT, CommandTest, noise_clip

LINES = (ROOT / "tests/bench/workloads/lines.vp").read_text(encoding="utf-8")
WIDTH, HEIGHT, FRAMES = 70, 46, 9

EVERY_KIND = """
(image)img > main > img {
    (array)counts[256];
    (array)hits[40];
    p@img { p = (<-1,-2>p + <2,1>p + p) / 3; }
    p@img { counts[p.G] += 1; total += p.R; most = max(p.Y, most); }
    (box)[4, 3]w@img step [4, 3] { p@w { p.B = w.x + p.R / 2; } }
    p@img { p = sample(img, p.y * 0.7, p.x * 0.4); }
    best = INT_MAX;
    (box)[5, 4]w@img {
        cost = 0;
        p@w { cost += abs(p.R - 90); }
        if (cost < best) { best = cost; {x, y} = w.{x, y}; }
    }
    p@img { if (p.x == 2 * p.y && p.x % 14 == 0) { hits[n++] = p.G; print(p.x, p.R); } }
    img > drawBox(#red, <x, y>, [5, 4]) > img;
    print(FRAME, total, most, counts[80], best, x, y, n, hits[1]);
}
"""

WITH_HISTORY = """
img > Motion > {img, moved} { p@img { p = abs(p - <0,0,-2>p); moved += p.G; } }
{img, moved} > Glow > img {
    (p, old)@(img, img@last) { p = max(p, old * 3 / 4); }
    print(FRAME, moved, moved@last);
}
(stream)video > Both > video { f@video { f > Motion | Glow > f; count++; } print(count); }
(stream)in > main > (stream)out { in > Both[AUTO] > out; }
"""

HEAVY = """
(stream)video[16, 12, FRAMES, 25];
f@video {
    p@f { level = 128; for (k = 0; k < 200; k++) level += sin(p.x + k + FRAME); p = level; }
    total = 0;
    p@f { total += p.R; }
    print(total);
}
"""


class Cooperation(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "in.y4m").write_bytes(noise_clip((WIDTH, HEIGHT), FRAMES, levels=(16, 200), seed=4))

    def run_script(self, script, *options, faults="", status=0, files=("in.y4m", "out.y4m"), env=None):
        arguments = self.write("script.vp", script), *files, *options
        return self.on_test_device(*arguments, faults=faults, status=status, jit=None, env=env)

    def reference(self, script):
        return self.run_script(script, "--jit=off")[0]

    def test_every_kind_of_block_splits(self):
        wanted = self.reference(EVERY_KIND)
        for share in 1, 37, 99, 100:
            with self.subTest(share):
                got, said = self.run_script(EVERY_KIND, f"--split={share}", "--jit=tcc", "--stats")
                self.assertEqual(got, wanted)
                for line in range(5, 11) if share == 37 else ():
                    if line != 9:
                        self.assertRegex(said, rf"GPU +script.vp:{line}:")
                        self.assertRegex(said, rf"CPU, tcc +script.vp:{line}:")

    def test_slices_under_a_watchdog_change_no_byte(self):
        wanted = self.reference(EVERY_KIND)
        for share in 37, 99, 100:
            with self.subTest(share):
                got = self.run_script(EVERY_KIND, f"--split={share}", "--jit=tcc", faults="watchdog")
                self.assertEqual(got, (wanted, ""))

    def test_a_watchdog_keeps_a_slow_kernel_in_short_launches(self):
        def launches(height, faults):
            script = f"(image)img[32, {height}]; p@img {{ p = p.x + p.y; }} print(img[31, 31].R);"
            (printed, _), said = self.run_script(script, "--device=gpu", faults=f"report,{faults}", files=())
            self.assertEqual(printed, b"62\n")
            return int(re.search(r"launch=(\d+)", said)[1])

        # This device's shortest slice is 8 of these rows. One more launch fetches so small a picture.
        self.assertEqual(launches(32, "watchdog,delay=210000"), 4 + 1)
        self.assertIn(launches(800, "watchdog"), range(4, 25))
        self.assertEqual(launches(800, ""), 1)

    def test_a_stage_names_its_share(self):
        script = "img > F > img { p@img { p = <0,1>p; } }\n(image)in > main > in { in > F[80] > in; }"
        got, said = self.run_script(script, "--stats")
        self.assertEqual(got, self.reference(script))
        self.assertIn("placed script.vp:1:17: 80% on the GPU", said)

    def test_every_boundary_gives_the_same(self):
        # With this border the first two stages are not fused, so each has a kernel to place.
        apart = LINES.replace("    m@mask { m = m.R", "    mask.border = wrap;\n    m@mask { m = m.R")
        for script, stages in (apart, 4), (WITH_HISTORY, 2):
            wanted = self.reference(script)
            for boundary in range(stages + 1):
                with self.subTest(stages=stages, boundary=boundary):
                    got, said = self.run_script(script.replace("[AUTO]", f"[{boundary}]"), "--stats")
                    self.assertEqual(got, wanted)
                    shares = re.findall(r"^placed .*: (\d+)%", said, re.MULTILINE)
                    self.assertEqual(
                        shares[: stages - 1], (["0"] * boundary + ["100"] * stages)[: stages - 1]
                    )

    def test_a_boundary_counts_stages_of_every_form(self):
        frame = "f > {0} > f {{ p@f {{ p = <1,0>p; }} }}\n"
        stream = "(stream)v > {0} > v {{ f@v {{ p@f {{ p = <1,0>p; }} }} }}\n"
        main = "(stream)v > main > v { v > G[1] > v; }"
        for stage, pipe in (stream, "v > A | B > v;"), (frame, "f@v { f > A > f; f > B > f; }"):
            script = stage.format("A") + stage.format("B") + f"(stream)v > G > v {{ {pipe} }}" + main
            said = self.run_script(script, "--stats")[1]
            self.assertEqual(re.findall(r"^placed .*: (\d+)%", said, re.MULTILINE), ["0", "100"])

    def test_frames_cross_the_bus_once_and_as_yuv(self):
        script = "(image)img > main > img { p@img { p = <1,0>p; } p@img { p = 255 - <0,1>p; } }"
        said = self.run_script(script, "--device=gpu", "--stats")[1]
        for way in "upload", "download":
            self.assertRegex(said, rf" {FRAMES} +\S+ +transfer +{way}")

    def test_each_side_of_a_split_converts_its_own_rows(self):
        script = (
            "(image)img > main > img { p@img { p = <1,1>p; n += p.G; } p@img { p += <0,-1>p; } print(n); }"
        )
        # With a chosen schedule no kernel is still compiling at the end, which would skip the report.
        moved, env = [], {"VPI_GPU_SCHEDULE": "0"}
        for option in "--split=100", "--split=25":
            got, said = self.run_script(
                script, option, "--jit=tcc", "--threads=1", "--stats", faults="report", env=env
            )
            self.assertEqual(got, self.reference(script))
            moved.append(sum(map(int, re.findall(r"loaded=(\d+)", said))))
        self.assertLess(moved[1], 0.6 * moved[0])

    def test_the_host_waits_once_for_a_loop_of_launches_and_appends(self):
        script = """(array)a[40, 30]; (array)hits[900]; a.border = wrap;
            for (k = 0; k < 300 + a.size(2); k++) {
                c@a { c = (<1,0>c + 3 * <0,1>c + c.x + k) % 1999; }
                if (k % 10 == 0) c@a { if (c == 7) hits[n++] = k + c.x; }
            }
            print(n, hits[n / 2]);"""
        got, said = self.run_script(script, "--device=gpu", "--repeat=3", faults="report,delay=0", files=())
        self.assertEqual(got, self.run_script(script, "--jit=off", files=())[0])
        calls = {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", said)}
        self.assertEqual(calls["finish"], 4)
        self.assertGreater(calls["replay"], 8)

    def test_only_the_filled_part_of_an_array_is_sent(self):
        script = """(array)a[40, 30]; (array)hits[1000000];
            c@a { if (c.x == c.y) hits[n++] = c.x + 1; }
            h@hits { first += h; }
            for (k = 0; k < n; k++) hits[999999 - k] += 2;
            c@a { if (c.x == 39) hits[n++] = 1; }
            h@hits { second += h; }
            print(first, second);"""
        (printed, _), said = self.run_script(script, "--device=gpu", faults="report", files=())
        self.assertEqual(printed, b"465 555\n")
        self.assertIn("uploaded=4000000 ", said)

    def test_without_a_gpu_there_is_one_note(self):
        script = LINES.replace("[AUTO]", "[1]")
        for fault in "absent", "old", "memory=20000", "compile=2":
            with self.subTest(fault):
                got, said = self.run_script(script, faults=fault)
                self.assertEqual(got, self.reference(script))
                self.assertRegex(said, r"\Avpi: running on the CPU, as the GPU cannot be used: .+\n\Z")

    def test_a_failure_midway_changes_no_byte(self):
        for script, option in (EVERY_KIND, "--split=60"), (WITH_HISTORY, "--split=100"):
            wanted = self.reference(script)
            for fault in "launch=1", "launch=17", "upload=4", "download=6", "finish=25", "alloc=9", "any=90":
                with self.subTest(option=option, fault=fault):
                    # So few bytes are otherwise moved by kernels.
                    timed = ["--stats"] if "load" in fault else []
                    got, said = self.run_script(script, option, "--jit=tcc", *timed, faults=fault)
                    self.assertEqual(got, wanted)
                    self.assertEqual(said.count("running on the CPU"), 1, said)

    def test_asking_for_the_gpu_makes_its_failure_a_fault(self):
        for fault in "absent", "old", "memory=20000", "launch=7", "download=3":
            with self.subTest(fault):
                (_, written), said = self.run_script(LINES, "--device=gpu", faults=fault, status=1)
                self.assertIsNone(written)
                self.assertRegex(said, r"\Avpi: .+\n\Z")

    def test_a_short_job_never_starts_the_gpu(self):
        # A busy machine can make any one run long.
        caches = ({"XDG_CACHE_HOME": str(self.folder / f"cache{n}")} for n in range(5))
        said = (self.run_script(EVERY_KIND, "--frames=0:3", faults="report", env=env)[1] for env in caches)
        self.assertIn("", said)

    def test_automatic_placement_tries_plans_and_remembers(self):
        settings = {"files": (), "env": {"XDG_CACHE_HOME": str(self.folder / "cache")}}
        # How many frames the search takes depends on the machine.
        for frames in 6000, 24000, 96000:
            script = f"const FRAMES = {frames};" + HEAVY
            got, said = self.run_script(script, "--stats", "--jit=cc", **settings)
            if "settled" in said:
                break
        self.assertRegex(said, r"tried .* shares 0 0.*\ntried .* shares 100 100")
        self.assertEqual(got, self.run_script(script, "--device=cpu", "--jit=cc", **settings)[0])
        self.assertIn("remembered", self.run_script(script, "--stats", "--frames=0:3", **settings)[1])

    def test_the_trace_has_each_part(self):
        self.run_script(LINES.replace("[AUTO]", "[2]"), "--trace=trace.json")
        events = json.loads((self.folder / "trace.json").read_text(encoding="utf-8"))["traceEvents"]
        spans = [event for event in events if event["ph"] == "X"]
        self.assertLessEqual({"GPU", "transfer", "codec", "compile"}, {span["cat"] for span in spans})
        votes = [span for span in spans if span["name"] == "GPU: script.vp:20:5"]
        self.assertEqual(len(votes), FRAMES)
        self.assertGreater(len({span["tid"] for span in votes}), 1)
