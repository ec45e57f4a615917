"""The Python package, as pip builds it from this checkout, against OpenCV, Numba and NumPy."""

import json
import os
from pathlib import Path

from tests.bench import inputs
from tests.bench.figures import figure, show_note, show_row, times
from tests.bench.harness import FULL_HD, ROOT, Bench, run_program
from tests.bench.packages import python_with

# The least that vplang's speed may be, over the peer's.
TARGETS = {"OpenCV": 1, "Numba": 2, "NumPy": 0.1, "Numba, new code": 5}


def run(bench: Bench) -> None:
    python, site = python_with("numba"), bench.folder / "site"
    run_program([python, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT], "pip")
    picture = inputs.save(inputs.scene(*bench.size(FULL_HD)), bench.folder / "python.png")
    command: list[str | Path] = [python, "-B", "-m", "tests.bench.rivals.in_python", picture]
    settings = bench.environment("python") | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(site)])}
    report = json.loads(run_program([*command, "0.05" if bench.trial else "2"], "Python", settings).stdout)
    show_row("call", "peer", "vplang ms", "peer ms", "ratio")
    for call, peer, ours, theirs in report["rows"]:
        verdict = bench.judge(f"{call} against {peer}", theirs / ours, TARGETS.get(peer))
        show_row(
            call, peer.split(",")[0], figure(ours), figure(theirs), times(theirs / ours), verdict=verdict
        )
    show_note(report["versions"])
