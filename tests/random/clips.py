"""A random filter between two YUV clips, so that the conversions are fused into its first and last stage."""

from dataclasses import replace
from pathlib import Path

from tests.random.filters import FilterProgram
from tests.random.pictures import Picture
from tests.random.videos import LAYOUTS, noise_clip


class ClipProgram(FilterProgram):
    def first_picture(self, width: int, height: int) -> Picture:
        picture = super().first_picture(width, height)
        if self.rng.random() < 0.85:
            picture = replace(picture, width=width + width % 2, height=height + height % 2)
        return replace(picture, alpha=False)

    def kept_images(self) -> list[str]:
        return self.images[-1:]

    def write(self, folder: Path) -> list[str]:
        script, _, *others = super().write(folder)
        layout, bits = self.rng.choice(list(LAYOUTS)), 10 if self.a.deep else 8
        (folder / "in.y4m").write_bytes(noise_clip(self.rng, self.a.width, self.a.height, layout, bits))
        return [script, "../in.y4m", *("out.y4m" if "-" in name else name for name in others)]
