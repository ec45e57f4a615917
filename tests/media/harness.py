"""Makes media with ffmpeg and Pillow, passes it through vpi, and looks at the result with other tools."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from tests.cli.harness import CommandTest

VIDEO = "-f lavfi -i testsrc=s=64x48:r=10:d=1"
SOUND = "-f lavfi -i sine=d=1"
H264 = "-c:v libx264 -preset veryfast -threads 1 -pix_fmt yuv420p"
IDENTITY = ("--jit", "tcc", "-e", "p = p")

Pixels = NDArray[np.int64]


@cache
def lasting(seconds: float) -> str:
    """From version 7, FFmpeg forgets a frame's length in setpts, and its MP4 then hides the last frame."""
    version = re.search(r"libavfilter +(\d+)", subprocess.check_output(["ffmpeg", "-version"], text=True))
    return f"-bsf:v setts=pts=PTS:dts=DTS:duration={seconds}/TB" if version and int(version[1]) >= 10 else ""


def psnr(a: ArrayLike, b: ArrayLike) -> float:
    error = float(np.mean(np.square(np.subtract(a, b, dtype=np.float64))))
    return float(10 * np.log10(255**2 / max(error, 1e-9)))


def noise(height: int, width: int, channels: int = 3, most: int = 255) -> Pixels:
    return np.random.default_rng(height * width).integers(0, most + 1, (height, width, channels))


def scene(height: int = 48, width: int = 64) -> Pixels:
    """Smooth, colourful, and different under every turn and flip."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]  # type: ignore[misc]
    return np.asarray(np.dstack([30 + 190 * x, 30 + 190 * y, 128 + 80 * np.sin(5 * x + 2 * y)]), np.int64)


class MediaTest(CommandTest):
    def base(self) -> str:
        self.ffmpeg(f"{VIDEO} {SOUND} {H264} -c:a aac base.mp4")
        return "base.mp4"

    def save(self, name: str, pixels: ArrayLike, **settings: Any) -> str:
        Image.fromarray(np.asarray(pixels).astype(np.uint8)).save(self.folder / name, **settings)
        return name

    def load(self, name: str | Path, mode: str = "RGB") -> Pixels:
        with Image.open(self.folder / name) as image:
            return np.asarray(image.convert(mode)).astype(np.int64)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def put(self, name: str, data: bytes) -> str:
        (self.folder / name).write_bytes(data)
        return name

    def listing(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())

    def copy(self, *arguments: str, status: int = 0, **settings: Any) -> str:
        """Runs a filter that changes nothing, and returns standard error."""
        return self.vpi(*IDENTITY, *arguments, status=status, **settings)[1]

    def refused(self, *arguments: str, saying: str) -> None:
        """The run fails with this message, and leaves nothing behind."""
        before = self.listing()
        self.assertIn(saying, self.copy(*arguments, status=1))
        self.assertEqual(self.listing(), before)

    def seen(self, *arguments: str, mode: str = "RGB") -> Pixels:
        """The frames that a script is given."""
        folder = f"seen{len(self.listing())}"
        (self.folder / folder).mkdir()
        self.copy(*arguments, f"{folder}/%04d.png")
        return np.stack([self.load(path, mode) for path in sorted((self.folder / folder).iterdir())])

    def probe(self, name: str, *options: str) -> Any:
        shown = "-show_streams", "-show_format", "-show_chapters", "-count_frames"
        return json.loads(
            self.tool("ffprobe", "-v", "error", "-of", "json", *shown, *options, f"file:{name}")
        )

    def video(self, name: str) -> Any:
        return self.probe(name)["streams"][0]

    def times(self, name: str) -> list[float]:
        frames = self.probe(name, "-select_streams", "v:0", "-show_frames")["frames"]
        return [round(float(frame["best_effort_timestamp_time"]), 3) for frame in frames]

    def decode(self, name: str, pix_fmt: str = "rgb24", before: str = "") -> Pixels:
        """Every sample of every frame in one row, as FFmpeg shows them."""
        flags = "-sws_flags neighbor+accurate_rnd+full_chroma_int -fps_mode passthrough"
        data = self.ffmpeg(f"{before} -i 'file:{name}' -map 0:v:0 {flags} -pix_fmt {pix_fmt} -f rawvideo -")
        return np.frombuffer(data, "<u2" if pix_fmt.endswith("le") else "u1").astype(np.int64)

    def sound(self, name: str) -> Pixels:
        data = self.ffmpeg(f"-i {name} -map 0:a:0 -ac 1 -ar 44100 -f s16le -")
        return np.frombuffer(data, "<i2").astype(np.int64)

    def assert_fields(self, found: Any, **expected: Any) -> None:
        self.assertEqual({key: found.get(key) for key in expected}, expected)

    def assert_near(self, got: ArrayLike, expected: ArrayLike, tolerance: float = 0) -> None:
        self.assertEqual(np.shape(got), np.shape(expected))
        self.assertLessEqual(np.abs(np.subtract(got, expected)).max(), tolerance)
