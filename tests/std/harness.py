"""Runs filters on NumPy images, and FFmpeg's on the same."""

import shlex
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tests.cli.harness import CommandTest

Pixels = NDArray[Any]


def scene(seed: int = 1, width: int = 97, height: int = 61) -> Pixels:
    """Soft patches of colour, a few hard edges, and noise."""
    random = np.random.default_rng(seed)
    image = cv2.resize(random.uniform(30, 225, (5, 7, 3)), (width, height), interpolation=cv2.INTER_LINEAR)
    image[height // 5 : height // 2, width // 6 : width // 2] = (225, 200, 40)
    cv2.circle(image, (2 * width // 3, 2 * height // 3), height // 4, (30, 40, 110), -1)
    return np.asarray(image + random.uniform(-15, 15, image.shape)).astype(np.uint8)


def luma(image: Pixels) -> Pixels:
    return np.asarray(image[..., :3] @ np.array([0.299, 0.587, 0.114]))


def as_rgb(grey: Pixels) -> Pixels:
    return np.dstack([grey] * 3)


def swap_red_and_blue(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else image[..., [2, 1, 0, 3][: image.shape[2]]]


class FilterTest(CommandTest):
    def save(self, name: str, image: Pixels) -> str:
        self.assertTrue(cv2.imwrite(str(self.folder / name), swap_red_and_blue(image)))
        return name

    def load(self, name: str) -> Pixels:
        image = swap_red_and_blue(cv2.imread(str(self.folder / name), cv2.IMREAD_UNCHANGED))
        return as_rgb(image) if image.ndim == 2 else image

    def script(self, text: str) -> str:
        return self.write("script.vp", f"import std;\n{text}\n")

    def apply(self, pipe: str, *images: Pixels) -> Pixels:
        names = [f"in{k}" for k in range(len(images))]
        inputs = "{" + ", ".join(names) + "}"
        script = self.script(f"{inputs} > main > out {{ {inputs} > {pipe} > out; }}")
        files = [self.save(f"{name}.png", image) for name, image in zip(names, images, strict=True)]
        self.assertEqual(self.vpi("--jit", "tcc", script, *files, "out.png"), ("", ""))
        return self.load("out.png")

    def apply_to_frames(self, pipe: str, frames: list[Pixels], *options: str) -> list[Pixels]:
        for k, frame in enumerate(frames):
            self.save(f"in{k:02}.png", frame)
        self.vpi("--jit", "tcc", *options, self.script(f"in > {pipe} > out;"), "in%02d.png", "out%02d.png")
        return [self.load(path.name) for path in sorted(self.folder.glob("out*.png"))]

    def compute(self, body: str, outputs: str, **given: Pixels) -> list[Pixels]:
        """Runs the body of a `main` through .npy files. Inputs in float32 are arrays, and others images."""
        inputs = ", ".join(f"(array){name}" if a.dtype == np.float32 else name for name, a in given.items())
        for name, cells in given.items():
            np.save(self.folder / f"{name}.npy", cells)
        results = [f"result-{name}.npy" for name in outputs.split(", ")]
        script = self.script(f"{{{inputs}}} > main > {{{outputs}}} {{ {body} }}")
        _, err = self.vpi("--jit", "tcc", script, *(f"{name}.npy" for name in given), *results)
        self.assertEqual(err, "")
        return [np.load(self.folder / name) for name in results]

    def through_ffmpeg(self, graph: str, image: Pixels) -> Pixels:
        self.ffmpeg(f"-i {self.save('peer.png', image)} -vf {shlex.quote(graph)} theirs.png")
        return self.load("theirs.png")

    def assert_close(self, ours: Pixels, theirs: Pixels, within: float = 0) -> None:
        self.assertEqual(ours.shape, theirs.shape)
        self.assertLessEqual(np.abs(ours.astype(float) - theirs).max(), within)
