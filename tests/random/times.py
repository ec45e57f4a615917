"""Random programs that mix earlier, later and indexed frames, recurrences and edits."""

import random
import subprocess
from pathlib import Path

from tests.random.expressions import choose

WIDTH, HEIGHT, FRAMES = 6, 4, 24
COUNTER = "(image)img > Count > img { n = n@last + 3; p@img { p.B += n % 50; } }"
EDITS = ["Reverse", "Speed(1.5)", "Speed(0.7)", "Loop(2)", "Trim(0.1)", "Fps(30)", "Fields | Weave"]


class TimeProgram:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.streams = ["video"]
        steps = [self.step(f"s{k}") for k in range(self.rng.randint(1, 4))]
        body = "\n    ".join([*steps, f"out = {self.streams[-1]};"])
        self.text = f"import std;\n{COUNTER}\n(stream)video > main > out {{\n    {body}\n}}\n"

    def index(self) -> str:
        rng = self.rng
        return rng.choice(
            [f"FRAME + {rng.randint(-3, 3)}", f"{rng.randint(0, 30)} - FRAME", "FRAME * 7 % 23", "3"]
        )

    def statement(self) -> str:
        rng, other = self.rng, self.rng.choice(self.streams)
        first, last = rng.randint(-3, 0), rng.randint(0, 3)
        return choose(
            rng,
            (3, lambda: f"p@f {{ p = (p + <1,0,{rng.randint(-3, 3)}>p) / 2; }}"),
            (
                2,
                lambda: f"p@f {{ c = p; for (k = {first}; k <= {last}; k++) "
                "c = max(c, <0,1,k>p); p = c - 9; }",
            ),
            (2, lambda: f"(p, q)@(f, {other}[{self.index()}]) {{ p = mix(p, q, 0.4); }}"),
            (1, lambda: f"p@f {{ p.G = {other}[{self.index()}][p.x, 0].R; }}"),
            (1, lambda: "f > Count > f;"),
        )

    def step(self, name: str) -> str:
        rng, last, other = self.rng, self.streams[-1], self.rng.choice(self.streams)
        body = " ".join(self.statement() for _ in range(rng.randint(1, 3)))
        self.streams.append(name)
        return choose(
            rng,
            (5, lambda: f"{name} = {last}; f@{name} {{ {body} }}"),
            (
                1,
                lambda: f"(stream){name}[{last}, {rng.randint(12, 40)}, 25]; "
                f"f@{name} {{ f = {last}[FRAME]; {body} }}",
            ),
            (1, lambda: f"{name} = {last}; (f, g)@({name}, {other}) {{ f = g; {body} }}"),
            (2, lambda: f"{last} > {rng.choice(EDITS)} > {name};"),
            (1, lambda: f"{{{last}, {other}}} > {rng.choice(['Concat', 'Crossfade(0.12)'])} > {name};"),
        )

    def write(self, folder: Path) -> list[str]:
        frames = (b"FRAME\n" + self.rng.randbytes(3 * WIDTH * HEIGHT) for _ in range(FRAMES))
        (folder / "in.y4m").write_bytes(
            f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C444\n".encode() + b"".join(frames)
        )
        (folder / "program.vp").write_text(self.text)
        return ["../program.vp", "../in.y4m", "out.y4m"]


def parts_differ(vpi: str, seed: int, folder: Path) -> str | None:
    """Whether shards, or ranges of frames where the script cannot be split, are other than the whole."""
    arguments = TimeProgram(seed).write(folder)
    (folder / "run").mkdir()

    def frames(*options: str) -> bytes | None:
        done = subprocess.run(
            [vpi, "--jit=tcc", *options, *arguments], cwd=folder / "run", capture_output=True
        )
        if b"cannot be split" in done.stderr:
            return None
        done.check_returncode()
        return (folder / "run" / "out.y4m").read_bytes().partition(b"\n")[2]

    parts = [frames(f"--shard={k}/3") for k in (1, 2, 3)]
    if None in parts:
        parts = [frames(f"--frames={part}") for part in (":2", "2:5", "5:")]
    return None if b"".join(part or b"" for part in parts) == frames() else f"seed {seed}: the parts differ"
