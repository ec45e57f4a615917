"""The library's contexts, one for each GPU, and what becomes of them at a fork and at the exit."""

import atexit
import json
import os
import threading
import weakref
from typing import Any, Literal, Protocol

import numpy as np

from . import _native, _yuv

# In the orders of vplang.h.
_CELLS = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8")
_TIERS = ("auto", "tcc", "cc", "off")
_DEVICES = ("inputs", "auto", "cpu", "gpu")


class Error(Exception):
    """A script is wrong, or stopped with a fault. Its text shows each message with its line of the script."""

    __module__ = "vplang"

    def __init__(
        self, report: str, message: str = "", file: str | None = None, line: int = 0, column: int = 0
    ):
        super().__init__(report)
        self.message = message or report
        self.file = file
        self.line = line
        self.column = column


class ScriptWarning(UserWarning):
    """The compiler's warning about a script, or a note such as that there is no C compiler."""

    __module__ = "vplang"


class Compiled(Protocol):
    def _forget(self) -> None: ...


# Whatever holds programs, and must make them anew in another context.
compiled: "weakref.WeakSet[Compiled]" = weakref.WeakSet()
_contexts: dict[int, _native.Context] = {}
_options = (0, 0, 0, False)


def context(gpu: int) -> _native.Context:
    threads, jit, device, bounds = _options
    return _contexts.get(gpu) or _contexts.setdefault(gpu, _native.Context(threads, jit, device, gpu, bounds))


def _start_over() -> None:
    _contexts.clear()
    for holder in list(compiled):
        holder._forget()


def configure(
    *,
    threads: int = 0,
    jit: Literal["auto", "tcc", "cc", "off"] = "auto",
    device: Literal["inputs", "auto", "cpu", "gpu"] = "inputs",
    bounds: bool = False,
) -> None:
    """Chooses how all later calls run, as the command's options do. What is left out takes its default."""
    global _options
    for name, value, known in ("jit", jit, _TIERS), ("device", device, _DEVICES):
        if value not in known:
            raise ValueError(f"{name} is one of {', '.join(known)}, not {value!r}")
    first = _native.Context(threads, _TIERS.index(jit), _DEVICES.index(device), 0, bounds)
    _options = (threads, _TIERS.index(jit), _DEVICES.index(device), bounds)
    _start_over()
    _contexts[0] = first


def _rows(lines: bytes) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(f"[{b','.join(lines.splitlines()).decode(errors='replace')}]")
    return rows


def _introduce() -> None:
    dtypes = tuple(np.dtype(cell) for cell in _CELLS)
    _native.introduce(
        np.ndarray,
        np.empty,
        dtypes,
        _rows,
        _yuv.decode,
        Error,
        ScriptWarning,
        threading.main_thread().ident or 0,
    )


def _after_fork() -> None:
    _introduce()
    _start_over()


@atexit.register
def _settle() -> None:
    """A compiler that outlived the process would leave its files behind."""
    for each in list(_contexts.values()):
        each.settle()


_introduce()
os.register_at_fork(after_in_child=_after_fork)
