"""What the scheduler fuses when it knows the sizes, as --stats reports it."""

import os
import re
import signal
import subprocess

from tests.cli.harness import CommandTest

CHAIN = """
(array)a[{width}, {height}];
c@a {{ c = c.x ^ c.y; }}
c@a {{ c = <-1,0>c + <1,0>c; }}
c@a {{ c = <0,-{reach}>c + <0,{reach}>c; }}
print(a[7, 9]);
"""

PYRAMID = """
(array)fine[1024, 1024, 2];
c@fine { c = c.x; }
(array)coarse[2, 2];
c@coarse { c = fine[512 * c.x, 512 * c.y, 0]; }
c@fine { c += coarse[c.y % 2, c.x % 2]; }
print(fine[7, 9, 1]);
"""

ENDLESS = """
(array)a[2048, 2048];
c@a { c = c.x; }
print(1);
while (k < 9) k += k + 1; // shows what was printed
for (n = 0; n < 1000000000; n++) c@a { c = <0,1>c + <1,0>c; }
print(a[0, 0], k);
"""


class Fusion(CommandTest):
    def groups(self, text, threads=1, rows=""):
        """The number of blocks in each fused group, with the lines of its first and last."""
        options = "--jit=tcc", "--device=cpu", f"--threads={threads}", "--stats"
        out, err = self.vpi(self.write("a.vp", text), *options, env={**os.environ, "VPI_FUSE_ROWS": rows})
        found = re.findall(r"fused +(\d+) blocks, from a.vp:(\d+):\d+ to a.vp:(\d+)", err)
        return out, [tuple(map(int, group)) for group in found]

    def test_large_buffers_pass_through_rings(self):
        text = CHAIN.format(width=1024, height=2048, reach=1)
        self.assertEqual(self.groups(text), ("28\n", [(3, 3, 5)]))
        self.assertEqual(self.groups(text, rows="0"), ("28\n", []))

    def test_conversions_join_the_group(self):
        (self.folder / "in.y4m").write_bytes(
            b"YUV4MPEG2 W256 H256 F25:1 C420\n" + 2 * (b"FRAME\n" + bytes(256 * 384))
        )
        script = self.write("a.vp", "img > main > img { p@img { p = 255 - p; } }")
        options = "--jit=tcc", "--device=cpu", "--stats"
        err = self.vpi(script, "in.y4m", "out.y4m", *options, env={**os.environ, "VPI_FUSE_ROWS": "1"})[1]
        self.assertIn("3 blocks, from reading an image to writing an image", err)

    def test_threads_do_not_repeat_wide_halos(self):
        groups = self.groups(CHAIN.format(width=1024, height=1024, reach=200), threads=8)[1]
        self.assertEqual(groups, [(2, 3, 4)])

    def test_a_stage_may_run_in_two_groups(self):
        self.assertEqual(self.groups(PYRAMID, rows="1"), ("519\n", [(2, 3, 5), (2, 3, 6)]))

    def test_a_fused_chain_needs_no_memory_for_its_buffers(self):
        text = CHAIN.format(width=4096, height=8192, reach=1).replace(
            "print(a[7, 9])", "c@a { n += c; } print(n)"
        )
        process = self.start(self.write("a.vp", text), "--jit=cc", "--device=cpu", "--threads=2")
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss * 1024, 4096 * 8192 * 4)

    def test_a_block_that_waits_past_the_end_of_a_loop_runs_whole(self):
        text = """
            (array)a[256, 256];
            for (n = 1; n; n >>= 1) c@a { for (k = 0; k < 100; k++) c += <0,1>c + 1; }
            print(a[255, 255]);
        """
        self.assertEqual(self.groups(text), ("100\n", []))

    def test_a_signal_interrupts_a_group(self):
        process = self.start(self.write("a.vp", ENDLESS), "--device=cpu")
        self.assertEqual(process.stdout.readline(), "1\n")
        self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.3)
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process, 130)[0], "")
