"""Frames from iterables, through a function that has history."""

import itertools
import math
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Converter, Kind, has_image_shape
from ._yuv import Yuv

if TYPE_CHECKING:
    from ._function import Function

_NO_FRAME = object()


class Stream(Iterator[Any]):
    """The outputs for each frame, which takes no frame before it is needed.

    Of a function over whole streams, the outputs that come after the last frame are then in `result`. If it
    has no others, they are also the one item.
    """

    __module__ = "vplang"

    def __init__(self, function: "Function", values: tuple[Any, ...], fps: float) -> None:
        if not 0 < fps < math.inf:
            raise ValueError(f"fps must be above 0, not {fps}")
        self.result: Any = None
        self._function = function
        self._fps = fps
        self._values = list(values)
        self._converter = Converter()
        self._instance: _native.Instance | None = None
        self._open = True
        self._turn = threading.Lock()
        self._frames: dict[int, Iterator[Any]] = {}
        self._times: dict[int, Iterator[float]] = {}
        for place, value in enumerate(values[: len(function.inputs)]):
            if self._takes_frames(place, value):
                self._frames[place] = iter(value)
                self._times[place] = (count / fps for count in itertools.count())

    def _takes_frames(self, place: int, value: Any) -> bool:
        port = self._function.inputs[place]
        one_image = (
            isinstance(value, Yuv)
            or has_image_shape(getattr(value, "shape", ()))
            or hasattr(value, "__array_interface__")
            and not hasattr(value, "shape")
        )
        iterable = hasattr(value, "__iter__") or hasattr(value, "__getitem__")
        frames = iterable and not one_image and not isinstance(value, str | bytes)
        needed = port.kind == Kind.STREAM or (port.kind == Kind.IMAGE and not self._frames)
        if needed and not frames:
            given = "one image" if one_image else type(value).__name__
            raise TypeError(f"'{port.name}' takes an iterable of frames, not {given}")
        return frames and port.kind in (Kind.UNKNOWN, Kind.IMAGE, Kind.STREAM)

    def _convert(self, place: int, value: Any) -> object:
        return self._function._convert(self._converter, place, value)

    def _give(self, instance: _native.Instance, place: int, value: object) -> None:
        time = [next(self._times[place])] if place in self._frames else []
        if instance.give(place, value, *time) is NotImplemented:
            raise TypeError(f"the memory of '{self._function._ports[place].name}' cannot be read")

    def _begin(self) -> _native.Instance | None:
        """The first frames tell where the stream runs. None when there is not even one."""
        for place, frames in self._frames.items():
            self._values[place] = next(frames, _NO_FRAME)
            if self._values[place] is _NO_FRAME and place == next(iter(self._frames)):
                return None
            if self._values[place] is _NO_FRAME:
                raise ValueError(f"'{self._function.inputs[place].name}' has no frames")
        converted = [self._convert(place, value) for place, value in enumerate(self._values)]
        self._values.clear()
        instance = self._function._instance(self._converter.gpu or 0)
        instance.set_rate(self._fps)
        for place, value in enumerate(converted):
            self._give(instance, place, value)
        return instance

    def _advance(self) -> tuple[Any, ...]:
        instance = self._instance = self._instance or self._begin()
        if instance is None:
            raise StopIteration
        while isinstance(step := instance.step(self._converter.allocate), int):
            frame = next(self._frames[step], _NO_FRAME)
            self._give(instance, step, None if frame is _NO_FRAME else self._convert(step, frame))
        outputs, ended = step
        made = tuple(output for output in outputs if output is not None)
        if not ended:
            return made
        self.close()
        self.result = made[0] if len(made) == 1 else made or None
        if not made or len(made) < len(outputs):
            raise StopIteration
        return made

    def __next__(self) -> Any:
        if not self._open:
            raise StopIteration
        if not self._turn.acquire(blocking=False):
            raise RuntimeError("a stream is for one thread at a time")
        try:
            outputs = self._advance()
        except BaseException:
            self.close()
            raise
        finally:
            self._turn.release()
        return outputs[0] if len(outputs) == 1 else outputs or None

    def set(self, /, **named: Any) -> None:
        """Changes parameters from the next frame on, and keeps the history."""
        for name, value in named.items():
            place = self._function._place(name)
            if place < len(self._function.inputs):
                raise TypeError(f"'{name}' is an input, and only a parameter can be set")
            if self._instance:
                self._give(self._instance, place, self._convert(place, value))
            elif self._open:
                self._values[place] = value

    def close(self) -> None:
        """Frees the history at once. Reaching the end, an error and dropping the stream do so too."""
        self._open = False
        self._instance = None

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
