"""The session in docs/tutorial.md."""

import re

from tests.cli.harness import ROOT

TEXT = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def exchanges() -> list[tuple[str, list[str]]]:
    """Each line that is typed, with the lines that answer it."""
    found: list[tuple[str, list[str]]] = []
    for line in "".join(re.findall(r"```console\n(.*?)```", TEXT, re.DOTALL)).splitlines():
        if line.startswith(("vpi> ", "...> ")):
            found.append((line[len("vpi> ") :], []))
        else:
            found[-1][1].append(line)
    return found


def exported() -> str:
    return str(re.findall(r"```vp\n(.*?)```", TEXT, re.DOTALL)[0])


def tuned() -> str:
    """The exported script, with the `main` that the tutorial then gives it."""
    return exported().split("clip > main")[0] + str(re.findall(r"```vp\n(.*?)```", TEXT, re.DOTALL)[1])
