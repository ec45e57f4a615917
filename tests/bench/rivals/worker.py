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
from tests.bench.rivals.form import Form

# Float arithmetic rounds differently in each peer.
TOLERANCE = {"gamma": 1, "swirl": 1}


def difference(got: NDArray[Any], wanted: NDArray[Any]) -> int:
    if got.ndim == 2:
        got = np.dstack([got] * 3)
    if got.shape != wanted.shape:
        raise ValueError(f"the result's shape is {got.shape}, not {wanted.shape}")
    return int(np.abs(got.astype(np.int64) - wanted).max())


def measure(form: Form, workload: str, wanted: NDArray[Any], seconds: float) -> float:
    taken = median_ms(form.run, seconds) / form.frames
    if form.result and (apart := difference(form.result(), wanted)) > TOLERANCE.get(workload, 0):
        raise ValueError(f"the result differs from vpi's by {apart}")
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
        for form in peer.forms(workload, [inputs.load(Path(file)) for file in files]):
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
