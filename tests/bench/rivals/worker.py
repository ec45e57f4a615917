"""Times one peer on one workload, in a process of its own so that a crash loses nothing else.

It compiles, writes a line, and waits for a line that names vpi's result. Then it answers in JSON.
"""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tests.bench import inputs
from tests.bench.harness import median_ms
from tests.bench.jobs import PIPELINES
from tests.bench.rivals.form import Form

# Float arithmetic rounds differently in each peer. The deep pictures are held to two steps of 16 bits, and
# the response of `harris`, which peaks near 0.05, to a few parts in a million of that.
TOLERANCE = {"gamma": 1, "swirl": 1, "harris": 2e-7}
TOLERANCE |= dict.fromkeys(("bilateral_grid", "iir_blur", "interpolate"), 2 / 257)


def difference(got: NDArray[Any], wanted: NDArray[Any]) -> float:
    if got.ndim == 2 and wanted.ndim == 3:
        got = np.dstack([got] * wanted.shape[2])
    if got.shape != wanted.shape:
        raise ValueError(f"the result's shape is {got.shape}, not {wanted.shape}")
    return float(np.nan_to_num(np.abs(got.astype(np.float64) - wanted), nan=np.inf).max())


def measure(form: Form, workload: str, wanted: NDArray[Any], seconds: float) -> float:
    taken = median_ms(form.run, seconds) / form.frames
    if form.result and (apart := difference(form.result(), wanted)) > TOLERANCE.get(workload, 0):
        raise ValueError(f"the result differs from vpi's by {apart:g}")
    return taken


def describe(error: Exception) -> str:
    traceback.print_exc()
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def main(module: str, workload: str, seconds: str, *files: str) -> None:
    # Libraries print to standard output too.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    peer = importlib.import_module(f"tests.bench.rivals.{module}")
    forms: list[Form] = []
    errors: list[str] = []
    try:
        load = inputs.samples if workload in PIPELINES else inputs.load
        for form in peer.forms(workload, [load(Path(file)) for file in files]):
            form.run()
            forms.append(form)
    except Exception as error:
        errors.append(describe(error))
    print("ready", file=answers)
    wanted = np.load(sys.stdin.readline().rstrip("\n"))
    taken: dict[str, list[float]] = {}
    for form in forms:
        try:
            time = measure(form, workload, wanted, float(seconds))
            taken.setdefault(form.column, []).append(time)
        except Exception as error:
            errors.append(f"{form.column}: {describe(error)}")
    print(json.dumps({"ms": taken, "errors": errors, "version": peer.version()}), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
