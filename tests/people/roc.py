"""Draws a model's ROC curve on two sheets, and prints its detection rates."""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

SCORE = Path(__file__).parents[2] / "samples" / "people" / "score.vp"
MARKED = (0.01, 0.1)


def scores(vpi: str, model: str, sheet: str) -> NDArray[np.float64]:
    done = subprocess.run([vpi, SCORE, model, sheet], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.returncode)
    return np.array(done.stdout.split(), dtype=np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("vpi", "model", "people", "others", "picture"):
        parser.add_argument(name)
    given = parser.parse_args()
    people = np.sort(scores(given.vpi, given.model, given.people))
    # Just above the score of the kth best of the others, k of them pass.
    bars = np.sort(scores(given.vpi, given.model, given.others))[::-1]
    found = 100 * (1 - np.searchsorted(people, bars, side="right") / len(people))

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(100 * np.arange(len(bars)) / len(bars), found)
    for rate in MARKED:
        share = found[int(rate * len(bars))]
        print(f"{share:.1f}% of {len(people)} people at {rate:.0%} of {len(bars)} others")
        axes.plot(100 * rate, share, "o", color="C0")
        axes.annotate(
            f"{share:.1f}% at {rate:.0%}", (100 * rate, share), (8, -12), textcoords="offset points"
        )
    axes.set(xlim=(0, 50), ylim=(0, 100), xlabel="False positives (%)", ylabel="People found (%)")
    axes.grid(alpha=0.3)
    figure.savefig(given.picture, dpi=110)


if __name__ == "__main__":
    main()
