"""Random programs from YUV video to YUV video, on planes, on pixels and on both."""

import random
from pathlib import Path

from tests.random.expressions import choose

LAYOUTS = {"420": (1, 1), "422": (1, 0), "444": (0, 0)}
STAGES = ["Blur(0.7)", "Median(1)", "Erode(1)", "FlipY", "Rotate(10, #teal)", "Saturation(1.3)", "Invert"]

PROPERTIES = ["range = full", "matrix = bt2020", "depth = 10", "border = #pink"]


def noise_clip(rng: random.Random, width: int, height: int, layout: str, bits: int) -> bytes:
    """Two frames of YUV4MPEG2."""
    x, y = LAYOUTS[layout]
    samples = width * height + 2 * ((width + x) >> x) * ((height + y) >> y)
    depth = f"p{bits}" if bits > 8 else ""
    data = f"YUV4MPEG2 W{width} H{height} F25:1 I{rng.choice('pppt')} C{layout}{depth}\n".encode()
    for _ in range(2):
        codes = (rng.getrandbits(bits).to_bytes(1 + (bits > 8), "little") for _ in range(samples))
        data += b"FRAME\n" + b"".join(codes)
    return data


class VideoProgram:
    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.layout, self.bits = rng.choice([*LAYOUTS, "420"]), rng.choice([8, 8, 8, 10, 12])
        # The large ones have enough pixels for their conversions to be fused.
        self.width, self.height = rng.choice([(rng.randint(1, 40), rng.randint(1, 24)), (528, 16), (66, 132)])
        self.yuv = rng.random() < 0.6
        self.options = [option for option in ("--float", "--dither") if rng.random() < 0.15]
        body = "\n    ".join(self.statement() for _ in range(rng.randint(1, 4)))
        head = "(yuv)" if self.yuv else "(image)"
        result = rng.choice(["", "", "(yuv)", "(image)"])
        self.text = f"import std;\n{head}img > main > {result}img {{\n    {body}\n}}\n"

    def plane(self) -> str:
        return f"img.{self.rng.choice('YYUV' if self.yuv else 'RGB')}"

    def box(self) -> str:
        sides = self.width, self.height
        return f"img.box({', '.join(str(self.rng.randint(0, side)) for side in sides * 2)})"

    def value(self, unit: str) -> str:
        rng = self.rng
        near = f"<{rng.randint(-2, 2)},{rng.randint(-2, 2)}>{unit}"
        return rng.choice(
            [
                unit,
                near,
                f"{unit} * 1.1 - 7",
                f"({unit} + {near}) / 2",
                f"255 - {near}",
                f"{unit} + FRAME * 0.3",
            ]
        )

    def statement(self) -> str:
        rng, plane = self.rng, self.plane()
        return choose(
            rng,
            (3, lambda: f"c@{plane} {{ c = {self.value('c')}; }}"),
            (3, lambda: f"p@{rng.choice(['img', self.box()])} {{ p = {self.value('p')}; }}"),
            (2, lambda: f"p@img {{ if ((p.x / 3 + p.y / 2) % 3 == FRAME) p.{rng.choice('RGB')} += 9; }}"),
            (1, lambda: "p@img { p = max(p, <0,0,-1>p); }"),
            (1, lambda: f"{plane} = {plane} * 0.9 + mean(int({self.plane()})) / 9;"),
            (2, lambda: f"img > {rng.choice(STAGES)} > img;"),
            (1, lambda: f"for (k = 0; k < 5; k++) {rng.choice(['img', plane])}[k, k] = 60 * k;"),
            (
                1,
                lambda: f"img.{rng.choice(PROPERTIES)};",
            ),
            (0.5, lambda: f"print(img[1, 1], {plane}[0, 0], img.depth, img.matrix);"),
        )

    def write(self, folder: Path) -> list[str]:
        (folder / "in.y4m").write_bytes(noise_clip(self.rng, self.width, self.height, self.layout, self.bits))
        (folder / "program.vp").write_text(self.text)
        return [*self.options, "../program.vp", "../in.y4m", "out.y4m"]
