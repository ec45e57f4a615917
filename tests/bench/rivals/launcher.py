"""Starts the workers that time peers, and collects their answers."""

import json
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tests.bench import inputs
from tests.bench.harness import ROOT, Bench, Run


def save_wanted(workload: str, run: Run, output: Path) -> Path:
    """vpi's result, in the form that workers compare with."""
    path = output.with_suffix(".npy")
    np.save(path, [int(word) for word in run.stdout.split()] if workload == "match" else inputs.load(output))
    return path


class Worker:
    def __init__(
        self, bench: Bench, python: Path, module: str, workload: str, files: list[Path], seconds: float
    ) -> None:
        self.bench, self.what = bench, f"{workload} in {module.removeprefix('in_')}"
        self.log = bench.folder / f"{module}-{workload}.log"
        self.version, self.failed = "", False
        arguments = [module, workload, str(0 if bench.trial else seconds), *map(str, files)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [str(python), "-B", "-m", "tests.bench.rivals.worker", *arguments],
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def line(self, deadline: float) -> str:
        """The next line, or nothing if the worker has died or is late by `time.monotonic`."""
        stdout = self.process.stdout
        if self.failed or stdout is None:
            return ""
        in_time = select.select([stdout], [], [], max(0, deadline - time.monotonic()))[0]
        line: str = stdout.readline() if in_time else ""
        if not line:
            self.failed = True
            self.stop()
            last_words = " ".join(self.log.read_text(errors="replace").split())[-300:]
            self.bench.lose(self.what, f"it ended early: {last_words}" if in_time else "it took too long")
        return line

    def measure(self, wanted: Path, limit: float) -> dict[str, float]:
        """Milliseconds by column. Call it once the worker's first line has come."""
        if not self.failed and self.process.stdin:
            with suppress(BrokenPipeError):
                print(wanted, file=self.process.stdin, flush=True)
        line = self.line(time.monotonic() + limit)
        self.stop()
        if not line:
            return {}
        answer = json.loads(line)
        for error in answer["errors"]:
            self.bench.lose(self.what, error)
        self.version = answer["version"]
        return {column: min(taken) for column, taken in answer["ms"].items()}
