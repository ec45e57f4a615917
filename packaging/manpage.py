"""Prints the manual page, with the usage and options of `vpi --help`: manpage.py TEMPLATE VPI VERSION."""

import re
import subprocess
import sys
from pathlib import Path


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def synopsis(paragraph: str) -> str:
    return "\n".join(roff(line.strip()) for line in paragraph.removeprefix("usage:").splitlines())


def options(paragraph: str) -> str:
    heading, *entries = re.split(r"\n  (?=-)", paragraph)
    lines = [f".SS {heading.rstrip(':')}"] if entries else []
    for entry in entries:
        form, *meaning = re.split(r"\s{2,}", entry)
        name, _, value = form.partition(" ")
        lines += [".TP", rf"\fB{roff(name)}\fP \fI{roff(value)}\fP", roff(" ".join(meaning))]
    return "\n".join(lines)


def main() -> None:
    template, vpi, version = sys.argv[1:]
    usage, *rest = subprocess.check_output([Path(vpi).resolve(), "--help"], text=True).split("\n\n")
    page = Path(template).read_text("utf-8")
    page = page.replace("@VERSION@", version).replace("@SYNOPSIS@", synopsis(usage))
    print(page.replace("@OPTIONS@", "\n".join(filter(None, map(options, rest)))), end="")


if __name__ == "__main__":
    main()
