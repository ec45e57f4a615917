from collections.abc import Callable
from typing import Any, final

import numpy as np

version: str

def introduce(
    ndarray: type,
    empty: Callable[..., Any],
    dtypes: tuple[np.dtype[Any], ...],
    rows: Callable[[bytes], list[dict[str, Any]]],
    error: type[Exception],
    warning: type[Warning],
    main_thread: int,
    /,
) -> None: ...
@final
class Context:
    def __new__(cls, threads: int, jit: int, device: int, gpu: int, bounds: bool, /) -> Context: ...
    def settle(self) -> None: ...

@final
class Program:
    def __new__(cls, context: Context, name: bytes, text: bytes, function: str | None, /) -> Program: ...
    def ports(self) -> list[tuple[str, int, int, bool, Any, bool]]: ...
    def functions(self, imported: bool, /) -> list[str]: ...
    def entry(self) -> tuple[str | None, str | None]: ...

@final
class Instance:
    def __new__(cls, program: Program, fixed: bytes, /) -> Instance: ...
    def call(
        self, values: tuple[object, ...], checked: bool, allocate: Callable[..., Any] | None, /
    ) -> Any: ...
    def give(self, port: int, value: object, seconds: float = ..., /) -> Any: ...
    def step(self, allocate: Callable[..., Any] | None, /) -> int | tuple[tuple[Any, ...], bool]: ...
