"""Times vpi. Every figure is a ratio to something else measured in the same run."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tests.bench import startup, tiers
from tests.bench.harness import WORKLOADS, Bench, BenchError

# A suite is a module with a one-line docstring and `run(bench: Bench) -> None`.
SUITES = {"tiers": tiers, "startup": startup}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:<10}{suite.__doc__}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=list(SUITES), help="all by default")
    parser.add_argument("--only", type=lambda text: text.split(","), default=[], metavar="WORKLOAD,...")
    parser.add_argument("--vpi", type=Path, required=True, help="the binary to time")
    arguments = parser.parse_args()
    workloads = sorted(path.stem for path in WORKLOADS.glob("*.vp"))
    for kind, given, known in (
        ("suite", arguments.suites, list(SUITES)),
        ("workload", arguments.only, workloads),
    ):
        for name in given:
            if name not in known:
                parser.error(f"there is no {kind} '{name}'; choose from {', '.join(known)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print(f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory(prefix="vpi-bench-") as folder:
        bench = Bench(arguments.vpi.resolve(), Path(folder), arguments.only)
        try:
            for name in arguments.suites:
                print(f"\n{SUITES[name].__doc__}")
                SUITES[name].run(bench)
        except (BenchError, OSError) as error:
            print(f"bench: {error}", file=sys.stderr)
            return 1
    for miss in bench.missed:
        print(f"bench: missed {miss}", file=sys.stderr)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
