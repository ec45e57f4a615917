#!/usr/bin/env python3
"""Runs random programs on the evaluator and with other options, and compares all that they write.

Example: tests/random/compare.py --count 500 --against '--jit tcc' --against '--jit cc --threads 3'
To replay one: --seed N --count 1, with the same --family. Its folder under --keep has the script, its
inputs, and a shell script for each run.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.random.clips import ClipProgram  # noqa: E402
from tests.random.filters import FilterProgram  # noqa: E402
from tests.random.loops import LoopProgram  # noqa: E402
from tests.random.programs import Program  # noqa: E402
from tests.random.times import TimeProgram  # noqa: E402
from tests.random.values import ValueProgram  # noqa: E402
from tests.random.videos import VideoProgram  # noqa: E402

REFERENCE = "--jit off"
TIMEOUT_SECONDS = 120
AnyProgram = Program | FilterProgram | LoopProgram | VideoProgram | TimeProgram
FAMILIES: dict[str, type[AnyProgram]] = {
    "general": Program,
    "filters": FilterProgram,
    "loops": LoopProgram,
    "values": ValueProgram,
    "videos": VideoProgram,
    "times": TimeProgram,
    "clips": ClipProgram,
}
TURNS = [turn for kind in ("general", "filters", "values", "videos", "times") for turn in (kind, "loops")]


def program(seed: int, family: str | None) -> AnyProgram:
    return FAMILIES[family or TURNS[seed % len(TURNS)]](seed)


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Comparison:
    vpi: str
    against: list[str]
    keep: Path | None = None
    family: str | None = None

    def run(self, options: str, arguments: list[str], folder: Path) -> dict[str, bytes]:
        folder.mkdir()
        command = [self.vpi, *shlex.split(options), *arguments]
        (folder.parent / f"{folder.name}.sh").write_text(f"cd {folder.name} && {shlex.join(command)}\n")
        try:
            result = subprocess.run(command, cwd=folder, capture_output=True, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise RunFailed(f"{options}: no end after {TIMEOUT_SECONDS} s") from error
        if result.returncode:
            lines = result.stderr.decode(errors="replace").splitlines() or [""]
            cause = next((line for line in lines if "error" in line.lower()), lines[-1])
            raise RunFailed(f"{options}: exit status {result.returncode}: {cause}")
        (folder / "stdout").write_bytes(result.stdout)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    def compare(self, arguments: list[str], folder: Path) -> None:
        wanted = self.run(REFERENCE, arguments, folder / "reference")
        if len(wanted) < 2:
            raise RunFailed(f"{REFERENCE}: no file was written")
        for number, options in enumerate(self.against, 1):
            got = self.run(options, arguments, folder / f"against{number}")
            if differing := sorted(name for name in {*wanted, *got} if wanted.get(name) != got.get(name)):
                raise RunFailed(f"{options}: different {', '.join(differing)}")

    def check(self, seed: int) -> str | None:
        """What went wrong with this seed's program, if anything."""
        with tempfile.TemporaryDirectory() as name:
            try:
                self.compare(program(seed, self.family).write(Path(name)), Path(name))
            except RunFailed as failure:
                if self.keep:
                    shutil.copytree(name, self.keep / str(seed), dirs_exist_ok=True)
                return f"seed {seed}: {failure}"
        return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--family", choices=FAMILIES, help="only this kind; else odd seeds are loops")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--vpi", type=Path, default=Path("build/vpi"))
    parser.add_argument("--against", action="extend", nargs="+", metavar="'OPTIONS'", default=[])
    parser.add_argument("--keep", type=Path, default=Path("build/random"), help="folder for failing programs")
    parser.add_argument("--show", action="store_true", help="print the first program and run nothing")
    options = parser.parse_args()
    if options.show:
        print(program(options.seed, options.family).text, end="")
        return 0
    against = options.against or ["--jit tcc --device cpu", "--jit cc --device cpu"]
    comparison = Comparison(str(options.vpi.resolve()), against, options.keep, options.family)
    failures = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.count)
        for done, failure in enumerate(pool.map(comparison.check, seeds), 1):
            failures += failure is not None
            if failure:
                print(failure, flush=True)
            if done % 500 == 0 or done == options.count:
                print(f"{done} programs, {failures} failed", flush=True)
    if failures:
        print(f"The failing programs are in {options.keep}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
