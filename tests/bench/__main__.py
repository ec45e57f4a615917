"""Times vpi. Every figure is a ratio to something else measured in the same run."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from tests.bench import (
    baseline,
    bulk,
    cliffs,
    compiling,
    cooperation,
    gpu,
    gpu_pipelines,
    growth,
    jobs,
    library,
    library_gpu,
    live,
    loading,
    machine,
    memory,
    modules,
    notation,
    peers,
    people,
    pipelines,
    plugins,
    python,
    repl,
    report,
    restoration,
    scaling,
    sharing,
    startup,
    tiers,
    timeline,
    transcode,
    yuv,
)
from tests.bench.figures import SHOWN, show_note, start_table
from tests.bench.harness import Bench, BenchError, Unavailable

# A suite is a module with a one-line docstring and `run(bench: Bench) -> None`.
SUITES = {
    "tiers": tiers,
    "startup": startup,
    "loading": loading,
    "repl": repl,
    "live": live,
    "python": python,
    "memory": memory,
    "peers": peers,
    "pipelines": pipelines,
    "std": library,
    "std-gpu": library_gpu,
    "restoration": restoration,
    "yuv": yuv,
    "plugins": plugins,
    "transcode": transcode,
    "time": timeline,
    "growth": growth,
    "cliffs": cliffs,
    "notation": notation,
    "compiling": compiling,
    "bulk": bulk,
    "baseline": baseline,
    "scaling": scaling,
    "gpu": gpu,
    "gpu-pipelines": gpu_pipelines,
    "cooperation": cooperation,
    "sharing": sharing,
    "modules": modules,
    "people": people,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:<15}{suite.__doc__}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=list(SUITES), help="all by default")
    parser.add_argument("--only", type=lambda text: text.split(","), default=[], metavar="WORKLOAD,...")
    parser.add_argument("--vpi", type=Path, required=True, help="the binary to time")
    parser.add_argument("--baseline", type=Path, metavar="VPI", help="another build, to compare with")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument("--trial", action="store_true", help="small inputs, to see that the suites work")
    parser.add_argument(
        "--report",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="time nothing; put these files' figures in docs/",
    )
    arguments = parser.parse_args()
    workloads = [*jobs.WORKLOAD_NAMES, *jobs.PIPELINES, *cliffs.SCRIPTS, *notation.PAIRS]
    workloads += library.filter_names()
    for kind, given, known in (
        ("suite", arguments.suites, list(SUITES)),
        ("workload", arguments.only, workloads),
    ):
        for name in given:
            if name not in known:
                parser.error(f"there is no {kind} '{name}'; choose from {', '.join(known)}")
    return arguments


def run_suite(bench: Bench, name: str) -> None:
    start = time.perf_counter()
    start_table(name, SUITES[name].__doc__ or name)
    try:
        SUITES[name].run(bench)
    except Unavailable as reason:
        show_note(f"Skipped: {reason}")
    except (BenchError, OSError) as error:
        bench.lose(f"the rest of {name}", error)
    print(f"({name} took {time.perf_counter() - start:.0f} s)", flush=True)


def main() -> int:
    arguments = parse_arguments()
    if arguments.report:
        report.write(arguments.report)
        return 0
    SHOWN.machine, SHOWN.trial, SHOWN.path = machine.describe(), arguments.trial, arguments.json
    SHOWN.save()
    print(f"{SHOWN.machine}, load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory(prefix="vpi-bench-") as folder:
        other = arguments.baseline and arguments.baseline.resolve()
        bench = Bench(arguments.vpi.resolve(), Path(folder), arguments.only, arguments.trial, other)
        for name in arguments.suites:
            run_suite(bench, name)
    for miss in bench.missed:
        print(f"bench: missed {miss}", file=sys.stderr)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, Unavailable, OSError) as failure:
        sys.exit(f"bench: {failure}")
