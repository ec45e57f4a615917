"""What every suite uses: running vpi, and showing results against targets."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

WORKLOADS = Path(__file__).parent / "workloads"


class BenchError(Exception):
    """A run failed or gave a wrong result, so its time means nothing."""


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
    missed: list[str] = field(default_factory=list)

    def selected(self, workloads: Sequence[str]) -> list[str]:
        return [name for name in workloads if not self.only or name in self.only]

    def run(self, workload: str, *arguments: str | Path, cache: str = "cache") -> Run:
        """Runs a workload. A `cache` name that has not been used before is an empty cache."""
        command = [self.vpi, WORKLOADS / f"{workload}.vp", *arguments]
        environment = {**os.environ, "XDG_CACHE_HOME": str(self.folder / cache)}
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        wall_ms = 1000 * (time.perf_counter() - start)
        if done.returncode != 0:
            raise BenchError(f"{workload} exited with {done.returncode}: {done.stderr.strip()}")
        return Run(wall_ms, done.stdout, done.stderr)

    def judge(self, what: str, ratio: float, least: float | None) -> str:
        """Words for a table's target column. A miss fails the whole benchmark."""
        if least is None:
            return ""
        if ratio < least:
            self.missed.append(f"{what}: {ratio:.1f}x, below {least:g}x")
        return f"at least {least:g}x: {'MISSED' if ratio < least else 'met'}"


def show_row(name: str, *cells: str, verdict: str = "") -> None:
    print(f"{name:<10}{''.join(f'{cell:>12}' for cell in cells)}   {verdict}".rstrip(), flush=True)
