"""Draws the tables on standard input, as SVG files in the folder that is named."""
# mypy: disable-error-code="import-not-found"

import json
import math
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from tests.bench.figures import NO_FIGURE, Table

Row = dict[str, str]
Axes = Any
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#8c8c8c"
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vpi",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def number(cell: str) -> float:
    return math.nan if cell == NO_FIGURE else float(cell.removesuffix("x"))


def canvas(height: float, rows: int = 1, columns: int = 1) -> tuple[Any, list[Axes]]:
    page = Figure((8, height), layout="constrained")
    return page, list(page.subplots(rows, columns, squeeze=False).flat)


def logarithmic(axis: Any) -> None:
    axis.set_major_locator(LogLocator(base=2))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def bars(axes: Axes, cells: dict[str, str], colours: list[str]) -> None:
    """Time from zero, top to bottom, each bar with its figure."""
    lengths = [0 if cell == NO_FIGURE else number(cell) for cell in cells.values()]
    axes.bar_label(axes.barh(list(cells), lengths, color=colours), list(cells.values()), padding=3)
    axes.margins(x=0.25)
    axes.invert_yaxis()


def peers(rows: list[Row]) -> Any:
    page, (axes,) = canvas(3)
    leads = {row["workload"]: row["vpi's lead"] for row in rows if row["vpi's lead"] != NO_FIGURE}
    ratios = [max(number(cell), 0.01) for cell in leads.values()]
    colours = [BLUE if ratio >= 1 else ORANGE for ratio in ratios]
    axes.set_xscale("log")
    axes.use_sticky_edges = False
    drawn = axes.barh(list(leads), [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(drawn, list(leads.values()), padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.margins(x=0.12)
    axes.invert_yaxis()
    logarithmic(axes.xaxis)
    axes.set_xlabel("the fastest peer's time over vpi's; vpi is faster to the right of 1")
    return page


def scaling(rows: list[Row]) -> Any:
    page, (axes,) = canvas(3.6)
    threads = [int(heading.split()[0]) for heading in list(rows[0])[1:]]
    axes.plot(threads, threads, ":", color="black", label="in proportion")
    for row in rows:
        name, _, *gains = row.values()
        axes.loglog(threads, [1, *map(number, gains)], marker=".", label=name)
    logarithmic(axes.xaxis)
    logarithmic(axes.yaxis)
    axes.set(xlabel="threads", ylabel="speed over one thread")
    page.legend(loc="outside right center")
    return page


def gpu(rows: list[Row]) -> Any:
    page, panels = canvas(1.5 * math.ceil(len(rows) / 2), math.ceil(len(rows) / 2), 2)
    for axes, row in zip(panels, rows, strict=False):
        cells = {
            heading.removesuffix(" ms"): cell for heading, cell in row.items() if heading.endswith(" ms")
        }
        bars(axes, cells, [BLUE, GREY, ORANGE, GREEN])
        axes.set_title(f"{row['workload']}, ms")
    for spare in panels[len(rows) :]:
        spare.set_axis_off()
    return page


def splits(rows: list[Row]) -> Any:
    names, counts = (list(dict.fromkeys(row[key] for row in rows)) for key in ("workload", "cores"))
    shares = [heading for heading in rows[0] if heading.endswith("%")]
    page, panels = canvas(3, 1, len(names))
    for row in rows:
        axes, colour = panels[names.index(row["workload"])], (BLUE, ORANGE)[counts.index(row["cores"])]
        taken, label = [number(row[share]) for share in shares], f"{row['cores']} cores"
        axes.plot([int(share[:-1]) for share in shares], taken, marker=".", color=colour, label=label)
        axes.plot([0, 100], [number(row["AUTO"])] * 2, "--", color=colour, label=f"AUTO, {label}")
    for axes, name in zip(panels, names, strict=True):
        axes.set(title=name, xlabel="% on the GPU", ylim=(0, 1.05 * axes.get_ylim()[1]))
    panels[0].set_ylabel("ms a frame")
    page.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return page


def boundaries(rows: list[Row]) -> Any:
    counts = list(dict.fromkeys(row["cores"] for row in rows))
    page, panels = canvas(3, 1, len(counts))
    for axes, count in zip(panels, counts, strict=True):
        cells = {row["setting"]: row["ms a frame"] for row in rows if row["cores"] == count}
        bars(
            axes,
            cells,
            [ORANGE if name == "AUTO" else BLUE if "boundary" in name else GREY for name in cells],
        )
        axes.set(title=f"{count} cores", xlabel="ms a frame")
    return page


def timeline(rows: list[Row]) -> Any:
    page, (axes,) = canvas(3.6)
    colours = {"CPU": BLUE, "GPU": ORANGE, "transfer": GREEN, "codec": GREY}
    shown = [row for row in rows if row["where"] in colours]
    threads = list(dict.fromkeys(row["thread"] for row in shown))
    for where in sorted({row["where"] for row in shown}):
        events = [row for row in shown if row["where"] == where]
        starts, lengths = ([number(row[key]) for row in events] for key in ("start", "length"))
        axes.barh(
            [threads.index(row["thread"]) for row in events],
            lengths,
            left=starts,
            color=colours[where],
            label=where,
        )
    axes.set(xlabel="ms", ylabel="threads: frames in flight, and decoders", yticks=[])
    page.legend(loc="outside right center")
    return page


def main(folder: Path) -> None:
    matplotlib.rcParams.update(STYLE)
    painters = {painter.__name__: painter for painter in (peers, scaling, gpu, splits, boundaries, timeline)}
    for table in (Table(**fields) for fields in json.load(sys.stdin)):
        headings = [heading.strip() for heading in table.rows[0][:-1]]
        page = painters[table.name]([dict(zip(headings, row, strict=False)) for row in table.rows[1:]])
        page.savefig(folder / f"{table.name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
