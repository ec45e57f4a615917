"""Pictures as codecs hold them."""

import operator
from dataclasses import KW_ONLY, dataclass
from typing import Any

# The codes of ITU-T H.273, and the orders of vplang.h. A code is read as the first name that has it.
_NAMES: dict[str, dict[str, tuple[int, ...]]] = {
    "matrix": {"bt709": (1, 0), "bt601": (6, 5), "bt2020": (9,)},
    "transfer": {
        "bt709": (1,),
        "bt601": (6,),
        "bt2020": (14, 15),
        "srgb": (13, 0),
        "pq": (16,),
        "hlg": (18,),
        "linear": (8,),
    },
    "primaries": {"bt709": (1, 0), "srgb": (1,), "bt601": (6, 5), "bt2020": (9,)},
    "range": {"limited": (0,), "full": (1,)},
    "fields": {"progressive": (0,), "top_first": (1,), "bottom_first": (2,)},
}


@dataclass(frozen=True, eq=False)
class Yuv:
    """An image as planes of codes: 2-D arrays or tensors, in uint8, or in uint16 for 9 to 16 bits.

    Each side of `u` and `v` is that of `y`, or half of it rounded up. `depth` is by default all the bits of
    their type. The other tags have the language's names, or else H.273's numbers.
    """

    __module__ = "vplang"

    y: Any
    u: Any
    v: Any
    a: Any = None
    _: KW_ONLY
    depth: int | None = None
    matrix: str | int = "bt709"
    transfer: str | int = "bt709"
    primaries: str | int = "bt709"
    range: str = "limited"
    fields: str = "progressive"
    aspect: float = 1.0


def _code(image: Yuv, tag: str, port: str) -> int:
    given, names = getattr(image, tag), _NAMES[tag]
    if isinstance(given, str) and given in names:
        return names[given][0]
    if isinstance(given, int) and 0 <= given < 256 and tag not in ("range", "fields"):
        return given
    raise ValueError(f"the {tag} of '{port}' is one of {', '.join(names)}, not {given!r}")


def encode_tags(image: Yuv, port: str) -> tuple[float, ...]:
    """In the order of vplang_tags."""
    depth = 0 if image.depth is None else operator.index(image.depth)
    if image.depth is not None and not 8 <= depth <= 16:
        raise ValueError(f"the depth of '{port}' is from 8 to 16 bits, not {depth}")
    return depth, *(_code(image, tag, port) for tag in _NAMES), float(image.aspect)


def decode(planes: list[Any], tags: tuple[Any, ...]) -> Yuv:
    depth, *codes, aspect = tags
    named = {
        tag: next((name for name, known in names.items() if code in known), code)
        for (tag, names), code in zip(_NAMES.items(), codes, strict=True)
    }
    return Yuv(*planes, depth=depth, aspect=aspect, **named)
