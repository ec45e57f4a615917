"""The tables that suites show, kept so that they can be saved as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

NO_FIGURE = "-"
# The name of a row that sums up the others, and the start of a note on a failure.
MEAN, LOST = "mean", "No figure for"


@dataclass
class Table:
    name: str
    machine: str
    trial: bool  # measured at a reduced size, so unfit to publish
    rows: list[list[str]] = field(default_factory=list)  # headings first; each row ends in its verdict
    notes: list[str] = field(default_factory=list)


@dataclass
class Figures:
    machine: str = ""
    trial: bool = False
    path: Path | None = None
    tables: list[Table] = field(default_factory=list)

    def current(self) -> Table:
        if not self.tables:
            start_table("")
        return self.tables[-1]

    def save(self) -> None:
        """Called for every row, so that a run which is cut short keeps what it measured."""
        if self.path:
            tables = [asdict(table) for table in self.tables if table.rows or table.notes]
            self.path.write_text(json.dumps(tables, indent=1) + "\n")


# It mirrors standard output, of which there is also only one.
SHOWN = Figures()


def start_table(name: str, title: str = "") -> None:
    """A suite's first table is started for it, under the suite's name."""
    SHOWN.tables.append(Table(name, SHOWN.machine, SHOWN.trial))
    if title:
        print(f"\n{title}", flush=True)


def show_row(name: str, *cells: str, verdict: str = "") -> None:
    """The first row of a table holds its headings."""
    rows = SHOWN.current().rows
    rows.append([name, *cells, verdict])
    widths = [max(12, len(heading) + 2) for heading in rows[0][1:-1]] + [12] * len(cells)
    line = "".join(f"{cell:>{width}}" for cell, width in zip(cells, widths, strict=False))
    print(f"{name:<{max(10, len(rows[0][0]))}}{line}   {verdict}".rstrip(), flush=True)
    SHOWN.save()


def show_note(note: str) -> None:
    SHOWN.current().notes.append(note)
    print(note, flush=True)
    SHOWN.save()


def figure(value: float | None) -> str:
    """Three significant digits or more, with no exponent."""
    if value is None:
        return NO_FIGURE
    return f"{value:.{sum(value < limit for limit in (100, 10, 1, 0.1))}f}"


def times(ratio: float | None) -> str:
    return NO_FIGURE if ratio is None else f"{ratio:.2f}x"


def quotient(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def load(path: Path) -> list[Table]:
    return [Table(**table) for table in json.loads(path.read_text())]
