"""Random input images."""

import struct
import zlib
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.int64]  # by row, column and channel


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    alpha: bool
    deep: bool

    def noise(self, rng: Random) -> Samples:
        top = 65535 if self.deep else 255
        few = rng.choice([[], [], [0, top], [0, 1, top // 2, top - 1, top]])
        levels = np.array(few) if few else np.arange(top + 1)
        shape = (self.height, self.width, 3 + self.alpha)
        return np.random.default_rng(rng.getrandbits(32)).choice(levels, shape).astype(np.int64)

    def patches(self, rng: Random) -> Samples:
        """Noise with flat parts, where a stencil reaches its extremes and windows tie."""
        across, down = rng.choice([(1, 1), (1, 1), (2, 1), (3, 3), (7, 5), (45, 9)])
        flat = self.noise(rng)[np.arange(self.height) // down][:, np.arange(self.width) // across]
        start = rng.randint(0, self.width)
        flat[:, start : start + self.width // 3] = self.noise(rng)[:, start : start + self.width // 3]
        return np.asarray(flat, dtype=np.int64)

    def png(self, samples: Samples) -> bytes:
        """Written here because Pillow has no 16-bit colour."""
        rows = b"".join(b"\0" + row.tobytes() for row in samples.astype(">u2" if self.deep else "u1"))
        header = struct.pack(
            ">IIBB3x", self.width, self.height, 16 if self.deep else 8, 6 if self.alpha else 2
        )
        chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows, 1), b"IEND"]
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
            for chunk in chunks
        )
