"""What every suite uses: running vpi, and showing results against targets."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from tests.bench import inputs
from tests.bench.figures import LOST, show_note
from tests.bench.figures import show_row as show_row

ROOT = Path(__file__).parents[2]
WORKLOADS = Path(__file__).parent / "workloads"
XGA, FULL_HD, UHD = (1024, 768), (1920, 1080), (3840, 2160)


class BenchError(Exception):
    """A run failed or gave a wrong result, so its time means nothing."""


class Unavailable(Exception):
    """The suite needs something that this machine lacks."""


@dataclass(frozen=True)
class Run:
    wall_ms: float
    stdout: str
    stderr: str

    @property
    def median_ms(self) -> float:
        """The computing time that --repeat reports, without start-up, decoding or encoding."""
        found = re.search(r"^median ([0-9.]+) ms of \d+ runs?\n\Z", self.stderr, re.MULTILINE)
        if not found:
            raise BenchError(f"vpi reported no median time: {self.stderr!r}")
        return float(found[1])


@dataclass
class Bench:
    vpi: Path
    folder: Path
    only: Sequence[str] = ()
    trial: bool = False
    baseline: Path | None = None  # another build to compare with
    limit: float = 600  # seconds for one run of vpi
    missed: list[str] = field(default_factory=list)

    def selected(self, workloads: Sequence[str]) -> list[str]:
        return [name for name in workloads if not self.only or name in self.only]

    def size(self, full: tuple[int, int]) -> tuple[int, int]:
        return (full[0] // 16 * 2, full[1] // 16 * 2) if self.trial else full

    def repeats(self, seconds: float, each_ms: float, least: int = 3) -> int:
        """How many runs of `each_ms` fill that time."""
        return 1 if self.trial else min(max(least, round(1000 * seconds / each_ms)), 100_000)

    def environment(self, cache: str = "cache") -> dict[str, str]:
        return {**os.environ, "XDG_CACHE_HOME": str(self.folder / cache)}

    def run(self, workload: str | Path, *arguments: str | Path, cache: str = "cache") -> Run:
        """Runs a workload, or a script by its path. A `cache` name not used before is an empty cache."""
        script = workload if isinstance(workload, Path) else WORKLOADS / f"{workload}.vp"
        return run_program([self.vpi, script, *arguments], str(workload), self.environment(cache), self.limit)

    def steady(self, workload: str | Path, *arguments: str | Path, seconds: float) -> Run:
        """Runs optimised code for about that long, after a short run that finds its pace."""
        pace = self.run(workload, *arguments, "--jit=cc", "--repeat=1")
        if pace.median_ms > 1000 * seconds:
            return pace
        return self.run(workload, *arguments, "--jit=cc", f"--repeat={self.repeats(seconds, pace.median_ms)}")

    def require_gpu(self) -> None:
        picture = inputs.save(inputs.scene(64, 48), self.folder / "probe.png")
        try:
            self.run("gray", picture, self.folder / "probed.png", "--device=gpu")
        except BenchError as error:
            if "--device gpu:" not in str(error):
                raise
            raise Unavailable(f"there is no usable GPU:{str(error).split('--device gpu:')[1]}") from error

    def judge(self, what: str, ratio: float | None, least: float | None) -> str:
        """Words for a table's target column. A miss fails the whole benchmark."""
        if least is None:
            return ""
        return self._verdict(what, ratio, f"at least {least:g}x", ratio is not None and ratio >= least)

    def judge_most(self, what: str, ratio: float | None, most: float | None, unit: str = "x") -> str:
        if most is None:
            return ""
        return self._verdict(what, ratio, f"at most {most:g}{unit}", ratio is not None and ratio <= most)

    def _verdict(self, what: str, ratio: float | None, target: str, met: bool) -> str:
        if ratio is None:
            return f"{target}: not measured"
        if not met and not self.trial:
            self.missed.append(f"{what}: {ratio:.2f}, where the target is {target}")
        return f"{target}: {'met' if met else 'MISSED'}"

    def lose(self, what: str, cause: object) -> None:
        """Fails the benchmark for one figure, and lets the others be measured."""
        self.missed.append(f"{what}: {cause}")
        show_note(f"{LOST} {what}: {cause}")


def run_program(
    command: Sequence[str | Path], name: str, environment: dict[str, str] | None = None, limit: float = 600
) -> Run:
    start = time.perf_counter()
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=limit,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"{name} was stopped after {limit:g} s") from error
    wall_ms = 1000 * (time.perf_counter() - start)
    if done.returncode != 0:
        raise BenchError(f"{name} exited with {done.returncode}: {done.stderr.strip()[-1500:]}")
    return Run(wall_ms, done.stdout, done.stderr)


def median_ms(action: Callable[[], object], seconds: float) -> float:
    """The median of the runs that fill that time: three at least, unless they are very slow."""
    taken: list[float] = []
    end = time.perf_counter() + seconds
    while (len(taken) < 3 and sum(taken) < 2) or time.perf_counter() < end:
        start = time.perf_counter()
        action()
        taken.append(time.perf_counter() - start)
    return 1000 * median(taken)


def cores() -> int:
    return len(os.sched_getaffinity(0))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confines the programs that this thread starts. Whole cores come before their second threads."""
    allowed = os.sched_getaffinity(0)

    def sibling_rank(cpu: int) -> int:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return int(siblings.exists() and re.split(r"\D", siblings.read_text())[0] != str(cpu))

    os.sched_setaffinity(0, sorted(sorted(allowed), key=sibling_rank)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
