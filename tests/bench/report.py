"""Puts saved figures into the manual, between `<!-- figures: TABLE -->` and `<!-- end -->`."""

import json
import re
import subprocess
from dataclasses import asdict
from pathlib import Path

from tests.bench import figures
from tests.bench.figures import LOST, MEAN, Table
from tests.bench.harness import ROOT, BenchError
from tests.bench.packages import python_with

DOCS = ROOT / "docs"
PLACE = re.compile(r"(<!-- figures: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
PLOTS = {
    "peers": "vpi's lead over the fastest peer",
    "scaling": "Speed by the number of threads",
    "gpu": "Time on the GPU",
    "splits": "Time by the GPU's share of the rows",
    "boundaries": "Line detection by where its stages run",
    "timeline": "What each thread is waiting for or doing, over 50 ms",
}
# These have too many rows to be read as tables, and the rows have no names.
ONLY_PLOTTED = {"timeline"}


def merge(earlier: Table, later: Table) -> Table:
    """Later rows replace their namesakes, so that a suite can be run in parts."""
    if earlier.rows[0] != later.rows[0] or later.name in ONLY_PLOTTED:
        return later
    width = 2 if later.rows[0][1] in ("cores", "peer") else 1
    kept = [row for row in earlier.rows if row[0] != MEAN]
    later.rows = list({tuple(row[:width]): row for row in kept + later.rows}.values())
    return later


def gather(files: list[Path]) -> dict[str, dict[str, Table]]:
    """Tables by name, then by machine."""
    found: dict[str, dict[str, Table]] = {}
    for file in files:
        try:
            tables = figures.load(file)
        except (ValueError, TypeError) as error:
            raise BenchError(f"{file} was not written by --json: {error}") from error
        if any(table.trial for table in tables):
            raise BenchError(f"{file} comes from --trial, so its figures mean nothing")
        for table in tables:
            if len(table.rows) > 1:
                known = found.setdefault(table.name, {})
                known[table.machine] = merge(known.get(table.machine, table), table)
    return found


def markdown(table: Table) -> str:
    headings, *rows = table.rows
    lines = [[*headings[:-1], "target"], ["---", *["--:"] * (len(headings) - 2), "---"]]
    lines += [[*row[:-1], *[""] * (len(headings) - len(row)), row[-1]] for row in rows]
    end = None if any(row[-1] for row in rows) else -1
    text = "".join(f"| {' | '.join(cell.strip() for cell in line[:end])} |\n" for line in lines)
    # The cause of a failure is of use only where it happened.
    notes = dict.fromkeys(f"{note.split(':')[0]}." if note.startswith(LOST) else note for note in table.notes)
    return f"{text.replace('MISSED', '**missed**')}\n{' '.join([f'On {table.machine}.', *notes])}\n"


def draw(tables: list[Table], docs: Path) -> None:
    (docs / "plots").mkdir(exist_ok=True)
    command: list[str | Path] = [python_with("matplotlib"), "-B", "-m", "tests.bench.plots", docs / "plots"]
    given = json.dumps([asdict(table) for table in tables])
    if subprocess.run(command, cwd=ROOT, input=given, text=True, check=False).returncode:
        raise BenchError("the plots could not be drawn")


def write(files: list[Path], docs: Path = DOCS) -> None:
    """Tables that the files lack are left as they are. A plot shows the last machine given."""
    found = gather(files)
    if plotted := [list(found[name].values())[-1] for name in PLOTS if name in found]:
        draw(plotted, docs)

    def fill(place: re.Match[str]) -> str:
        name = place[2]
        if name not in found:
            return place[0]
        parts = [markdown(table) for table in found[name].values() if name not in ONLY_PLOTTED]
        if name in PLOTS:
            parts.append(f"![{PLOTS[name]}](plots/{name}.svg)\n")
        print(f"filled {name}")
        return place[1] + "".join(f"\n{part}" for part in parts) + f"\n{place[3]}"

    for page in sorted(docs.glob("*.md")):
        before = page.read_text()
        if (after := PLACE.sub(fill, before)) != before:
            page.write_text(after)
