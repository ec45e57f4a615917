"""Runs a vp script and compares what happens with the expectations in its comments.

//> A | B                 lines of standard output, in order
// error 5: WORDS         an error on this line, at column 5; the column and the words are optional
// warning 5: WORDS       likewise
// explain: WORDS         part of what --explain says about the block on this line
// args: ARGUMENTS        given after the script; see `make_inputs` for the files that exist
// show: FILES            their contents count as further lines of output
// status: 2              the exit status, where errors do not imply it
// stderr: WORDS          standard error holds these
// stderr may hold: WORDS it may have lines with these; otherwise it holds only the messages expected
"""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tests.cli.harness import TIMEOUT

MESSAGE = re.compile(r"^(.+?):(\d+):(\d+): (error|warning): (.*)$", re.MULTILINE)
EXPECTED_MESSAGE = re.compile(r"// (error|warning)(?: (\d+))?: ?(.*)")


@dataclass(frozen=True)
class Message:
    severity: str
    line: int
    column: int | None
    words: str

    def matches(self, found: "Message") -> bool:
        placed = self.line == found.line and self.column in (None, found.column)
        return placed and self.severity == found.severity and self.words in found.words


def make_inputs(folder: Path) -> None:
    ramp = [[(10 * x, 100 * y, 7) for x in range(4)] for y in range(3)]
    Image.fromarray(np.array(ramp, np.uint8)).save(folder / "ramp.png")
    Image.fromarray(np.array([[(10, 20, 30, 40), (50, 60, 70, 255)]], np.uint8)).save(folder / "alpha.png")
    Image.fromarray(np.array([[101 * 257, 65535]], np.uint16)).save(folder / "deep.png")
    for number in (1, 2, 3):
        Image.new("RGB", (1, 1), (10 * number,) * 3).save(folder / f"seq{number}.png")
    (folder / "album").mkdir()
    for width in (2, 10):
        Image.new("RGB", (width, 1)).save(folder / "album" / f"{width}.png")
    np.save(folder / "table.npy", np.array([[0, 1, 2.5], [3, 4, 5]], np.float32))
    (folder / "table.csv").write_text("1,2\n3,4\n5,6\n")
    corners = "".join(f"{i & 1} {i >> 1 & 1} {i >> 2}\n" for i in range(8))
    (folder / "table.cube").write_text("LUT_3D_SIZE 2\n" + corners)


def show(path: Path) -> list[str]:
    if path.suffix in (".csv", ".jsonl"):
        return path.read_text("utf-8").splitlines()
    if path.suffix == ".npy":
        array = np.load(path)
        return [f"{array.dtype} {array.tolist()}"]
    with Image.open(path) as image:
        rows = np.asarray(image.convert("RGBA" if "A" in image.mode else "RGB")).tolist()
    return [" ".join(",".join(map(str, pixel)) for pixel in row) for row in rows]


class Script:
    """`text` holds the expectations; it is the file's own unless the file is an encoded copy."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self.text = path.read_text("utf-8") if text is None else text
        self.output = [line for lines in re.findall(r"//> ?(.*)", self.text) for line in lines.split(" | ")]
        self.messages: list[Message] = []
        self.explanations: list[tuple[int, str]] = []
        for number, line in enumerate(self.text.split("\n"), 1):
            if match := EXPECTED_MESSAGE.search(line):
                self.messages.append(Message(match[1], number, int(match[2]) if match[2] else None, match[3]))
            self.explanations += [(number, words.strip()) for words in line.split("// explain:")[1:]]
        self.fails = any(message.severity == "error" for message in self.messages)

    def setting(self, name: str) -> str:
        match = re.search(rf"^// {name}: (.*)", self.text, re.MULTILINE)
        return match[1] if match else ""

    def start(self, command: Sequence[str], folder: str | None) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [*command, str(self.path), *(self.setting("args").split() if folder else [])],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )

    def check_messages(self, stderr: str) -> list[str]:
        found = [Message(m[4], int(m[2]), int(m[3]), m[5]) for m in MESSAGE.finditer(stderr)]
        faults = [f"missing {want}" for want in self.messages if not any(map(want.matches, found))]
        faults += [f"unexpected {got}" for got in found if not any(m.matches(got) for m in self.messages)]
        if self.setting("stderr") not in stderr:
            faults.append(f"standard error lacks {self.setting('stderr')!r}")
        if not (self.setting("stderr") or self.setting("status")):
            allowed = self.setting("stderr may hold")
            # A located message brings lines of its own, such as the source and a caret.
            others = [line for line in stderr.splitlines() if not found or line.startswith("vpi:")]
            faults += [f"unexpected {line!r}" for line in others if not allowed or allowed not in line]
        return faults

    def check_run(self, command: Sequence[str]) -> list[str]:
        """What went otherwise than the script expects."""
        with tempfile.TemporaryDirectory() as folder:
            if self.setting("args"):
                make_inputs(Path(folder))
            result = self.start(command, folder)
            output = result.stdout.splitlines()
            for name in self.setting("show").split() if result.returncode == 0 else []:
                output += show(Path(folder, name))
        faults = self.check_messages(result.stderr)
        status = int(self.setting("status") or self.fails)
        if result.returncode != status:
            faults.append(f"exit status {result.returncode}, not {status}")
        if output != self.output:
            faults.append(f"printed  {output}\nexpected {self.output}")
        return [*faults, result.stderr] if faults else []

    def check_explain(self, vpi: str) -> list[str]:
        result = self.start([vpi, "--explain"], None)
        sections = re.split(r"\n(?=\S)", result.stdout)
        faults = [
            f"line {line}: no {words!r}"
            for line, words in self.explanations
            if not any(text.startswith(f"{self.path}:{line}:") and words in text for text in sections)
        ]
        return [*faults, result.stdout, result.stderr] if faults or result.returncode else []
