"""Very long scripts and sessions that do almost no computing, against --baseline."""

import subprocess
import time
from pathlib import Path

from tests.bench.figures import figure, show_row, times
from tests.bench.harness import Bench, BenchError, Unavailable

DOUBLING = "".join(f"a > F{k + 1} > b {{ b = F{k}(F{k}(a)); }}\n" for k in range(95))
# Each text, and the exit status that it must give. The last is a session.
CASES = {
    "4,500 unknown names": ("".join(f"value_number_{k} = missing_name_{k};\n" for k in range(4500)), 1),
    "the limit on operations": (f"a > F0 > b {{ b = a * 3 + 1; }}\n{DOUBLING}print(F95(1));", 1),
    "2,000 definitions": ("".join(f"a > Add{k} > b {{ b = a + {k}; }}\n" for k in range(2000)), 0),
}
# Against the first release.
MOST = 0.25


def seconds(bench: Bench, vpi: Path, text: str, status: int) -> float:
    script = bench.folder / "bulk.vp"
    script.write_text(text)
    command: list[str | Path] = [vpi, "--check", script] if status else [vpi]
    start = time.perf_counter()
    done = subprocess.run(command, input=text, text=True, capture_output=True, env=bench.environment())
    if done.returncode != status:
        raise BenchError(f"{vpi} exited with {done.returncode}: {done.stderr[-500:]}")
    return time.perf_counter() - start


def run(bench: Bench) -> None:
    if not bench.baseline:
        raise Unavailable("no --baseline was given")
    show_row("text".ljust(24), "baseline s", "vpi s", "over baseline")
    for name, case in CASES.items():
        before, after = (seconds(bench, vpi, *case) for vpi in (bench.baseline, bench.vpi))
        verdict = bench.judge_most(name, after / before, MOST)
        show_row(name, figure(before), figure(after), times(after / before), verdict=verdict)
