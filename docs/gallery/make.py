"""Writes docs/gallery.md and its pictures from the samples: make.py VPI."""

import itertools
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).resolve().parents[1]
SAMPLES = DOCS.parent / "samples"
FRAME = 12
SIZE = (400, 225)


@dataclass
class Entry:
    sample: str
    title: str
    inputs: tuple[str, ...] = ("clip.mkv",)
    thesis: tuple[int, int] | None = None  # lines and bytes
    more: tuple[str, ...] = ()  # outputs that are not shown


ENTRIES = [
    Entry("grey", "Grey", thesis=(10, 185)),
    Entry("threshold", "Threshold"),
    Entry("emboss", "Emboss", thesis=(19, 419)),
    Entry("edges", "Edges", thesis=(22, 491)),
    Entry("match", "Template matching", ("clip.mkv", "ball.png"), thesis=(18, 423)),
    Entry("lines", "Line detection", thesis=(56, 1218)),
    Entry("swirl", "Swirl"),
    Entry("trails", "Trails"),
    Entry("cartoon", "Cartoon"),
    Entry("key", "Green screen", ("green.mkv", "clip.mkv")),
    Entry("grade", "Denoise and grade", ("noisy.mkv", "look.cube")),
    Entry("hide", "Blur what moves"),
    Entry("flow", "Optical flow", ("grainy.mkv", "turned.mkv"), more=("flow.npy",)),
    Entry("interpolate", "Filling holes", ("holes.mkv",)),
]

# The other inputs, as scripts that read the clip.
DERIVED = {
    "ball.png": "import std; in > Crop(308, 258, 64, 64) > out;",
    "noisy.mkv": "img > main > img { p@img { p += 24 * random(p.x, p.y, FRAME) - 12; } }",
    "grainy.mkv": "img > main > img { p@img { p += 40 * random(p.x / 3, p.y / 3) - 20; } }",
    "turned.mkv": """img > main > img {
        p@img { p += 40 * random(p.x / 3, p.y / 3) - 20; }
        p@img { p = sample(img, p.xy + mat2(0, 0.01, -0.01, 0) * (p.xy - img.size / 2)); }
    }""",
    "holes.mkv": "img > main > img { p@img { if (random(p.x / 4, p.y / 4) < 0.7) p = vec4(0); } }",
    "green.mkv": """img > main > img { p@img {
        {x, y} = {p.x - 220 - 2 * FRAME, p.y - 130};
        star = 62 + 22 * cos(5 * atan2(x, -y)) - hypot(x, y);
        p = mix(#18B048 * (1 - 0.2 * p.y / 360), #darkorchid - y / 2, clamp(star, 0, 1));
    } }""",
}

INTRODUCTION = """# Gallery

Each picture shows a frame before and after a script in `samples/`. The clip is itself a script,
[clip.vp](../samples/clip.vp). A sample with one input runs on it like this:

```sh
./dev run samples/edges.vp out.mp4
```

`./dev build && /usr/bin/python3 docs/gallery/make.py build/vpi` writes this page and its pictures. It needs
`python3-pil`.
"""

SIZES = """## Program sizes

vp grew from the language of Takuya Matsunaga's thesis,
『CPU/GPUの協調動作を支援する動画像処理プログラミング環境の提案と実装』.
Its table 3 gives the sizes of five programs. These samples do the same kinds of job, though not by the same
formulas, and use no library. The counts are those of `wc`, so comments and blank lines are included.

| Program | Lines | Bytes | Lines in the thesis | Bytes in the thesis |
|---|---|---|---|---|"""


def page() -> str:
    parts = [INTRODUCTION]
    sizes = [SIZES]
    for entry in ENTRIES:
        source = (SAMPLES / f"{entry.sample}.vp").read_text("utf-8")
        link = f"[{entry.sample}.vp](../samples/{entry.sample}.vp)"
        picture = f"![Before and after](gallery/{entry.sample}.jpg)"
        parts.append(f"## {entry.title}\n\n{picture}\n\n{link}\n\n```vp\n{source}```\n")
        if entry.thesis:
            counts = (source.count("\n"), len(source.encode()), *entry.thesis)
            sizes.append(f"| {entry.title} | " + " | ".join(f"{count:,}" for count in counts) + " |")
    return "\n".join(parts + sizes) + "\n"


def warm_look() -> str:
    rows = ["LUT_3D_SIZE 9"]
    for b, g, r in itertools.product([k / 8 for k in range(9)], repeat=3):
        rows.append(f"{(0.8 * r + 0.2 * g) ** 0.7:.4f} {0.85 * g**1.2:.4f} {0.1 + 0.6 * b:.4f}")
    return "\n".join(rows) + "\n"


def draw_pictures(vpi: Path, work: Path, folder: Path) -> None:
    def run(*arguments: str | Path) -> None:
        subprocess.run([vpi, *arguments], cwd=work, check=True)

    def frame_of(video: str) -> Image.Image:
        run("-e", "p = p", "--frames", f"{FRAME}:{FRAME + 1}", video, "frame.png")
        with Image.open(work / "frame.png") as frame:
            return frame.convert("RGB").resize(SIZE, Image.Resampling.LANCZOS)

    run(SAMPLES / "clip.vp", "--set", f"frames={FRAME + 1}", "--lossless", "clip.mkv")
    (work / "look.cube").write_text(warm_look())
    for name, script in DERIVED.items():
        (work / "derive.vp").write_text(script)
        options = ["--frames", ":1"] if name.endswith(".png") else ["--lossless"]
        run("derive.vp", *options, "clip.mkv", name)

    for entry in ENTRIES:
        run(SAMPLES / f"{entry.sample}.vp", "--lossless", *entry.inputs, "out.mkv", *entry.more)
        pair = Image.new("RGB", (2 * SIZE[0] + 6, SIZE[1]), "white")
        pair.paste(frame_of(entry.inputs[0]), (0, 0))
        pair.paste(frame_of("out.mkv"), (SIZE[0] + 6, 0))
        pair.save(folder / f"{entry.sample}.jpg", quality=85, subsampling=0, optimize=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        draw_pictures(Path(sys.argv[1]).resolve(), Path(work), DOCS / "gallery")
    (DOCS / "gallery.md").write_text(page(), "utf-8")


if __name__ == "__main__":
    main()
