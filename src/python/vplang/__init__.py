"""The vp language for images and video, on NumPy arrays and on PyTorch and CuPy tensors.

f = vplang.compile("img > main(gain = 1.0) > img { p@img { p *= gain; } }")
brighter = f(frame, gain=1.5)
soft = vplang.std.Blur(frame, 4)
"""

from . import std
from ._arguments import Kind, Port
from ._function import Function, compile, functions, load
from ._magic import load_ipython_extension
from ._native import version as __version__
from ._runtime import Error, ScriptWarning, configure
from ._stream import Stream
from ._yuv import Yuv

__all__ = [
    "Error",
    "Function",
    "Kind",
    "Port",
    "ScriptWarning",
    "Stream",
    "Yuv",
    "__version__",
    "compile",
    "configure",
    "functions",
    "load",
    "load_ipython_extension",
    "std",
]
