"""Compiling text, and calling what it defines."""

import copy
import inspect
import os
from collections.abc import Mapping
from typing import Any

from . import _native, _runtime
from ._arguments import Converter, Kind, Port
from ._stream import Stream

_INPUT, _PARAMETER, _OUTPUT = range(3)
_LONGEST_SCRIPT = 4 << 20


class Function:
    """A vp function. Its arguments are its inputs and then its parameters, by position or by name.

    It gives its one output, or a tuple of several. It may be called on many threads at once, and pickled.
    """

    __module__ = "vplang"

    def __init__(self, text: bytes, name: str, function: str | None = None) -> None:
        self._source = (os.fsencode(name), text, function)
        self._forget()
        program = self._program(0)
        entry, self.__doc__ = program.entry()
        if entry is None:
            names = program.functions(False)
            if len(names) != 1:
                choices = f"; choose one of {', '.join(names)} with function=" if names else ""
                raise _runtime.Error(f"{name}: there is no 'main' and no statement{choices}")
            Function.__init__(self, text, name, names[0])
            return
        self.__name__ = entry
        listed = [(role, Port(port, Kind(kind), *rest)) for port, role, kind, *rest in program.ports()]
        self.inputs, self.parameters, self.outputs = (
            tuple(port for role, port in listed if role == wanted) for wanted in (_INPUT, _PARAMETER, _OUTPUT)
        )
        self._ports = self.inputs + self.parameters
        self._places = {port.name: place for place, port in enumerate(self._ports)}
        self._defaults: tuple[Any, ...] = (None,) * len(self._ports)
        self._fixed = bytes(len(self._ports))
        self._only_streams = any(port.kind == Kind.STREAM for port in self.inputs + self.outputs)

    def _forget(self) -> None:
        self._programs: dict[int, _native.Program] = {}
        self._idle: dict[int, list[_native.Instance]] = {0: []}
        _runtime.compiled.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_programs", "_idle")}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def _program(self, gpu: int) -> _native.Program:
        programs = self._programs
        return programs.get(gpu) or programs.setdefault(
            gpu, _native.Program(_runtime.context(gpu), *self._source)
        )

    def _instance(self, gpu: int) -> _native.Instance:
        return _native.Instance(self._program(gpu), self._fixed)

    def _place(self, name: str) -> int:
        if name not in self._places:
            raise TypeError(f"{self!r} has no input or parameter '{name}'")
        return self._places[name]

    def _bind(self, arguments: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Any, ...]:
        """A value for each input and parameter, with None for the script's default."""
        if len(arguments) > len(self._ports):
            raise TypeError(f"{self!r} takes at most {len(self._ports)} arguments, not {len(arguments)}")
        values = [*arguments, *self._defaults[len(arguments) :]]
        for name, value in named.items():
            place = self._place(name)
            if place < len(arguments):
                raise TypeError(f"{self!r} is given '{name}' twice")
            values[place] = value
        return tuple(values)

    def _convert(self, converter: Converter, place: int, value: Any) -> object:
        return converter.convert(self._ports[place], value, place < len(self.inputs))

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if self._only_streams:
            raise TypeError(f"{self!r} takes or gives a stream: iterate over its .stream(...)")
        values = arguments + self._defaults[len(arguments) :]
        if named or len(values) > len(self._ports):
            values = self._bind(arguments, named)
        idle = self._idle[0]
        try:
            instance = idle.pop()
        except IndexError:
            instance = self._instance(0)
        try:
            outputs = instance.call(values, False, None)
        finally:
            idle.append(instance)
        if outputs is NotImplemented:
            outputs = self._call_with_checks(values)
        return outputs[0] if len(outputs) == 1 else outputs or None

    def _call_with_checks(self, values: tuple[Any, ...]) -> Any:
        converter = Converter()
        checked = tuple(self._convert(converter, place, value) for place, value in enumerate(values))
        idle = self._idle.setdefault(converter.gpu or 0, [])
        try:
            instance = idle.pop()
        except IndexError:
            instance = self._instance(converter.gpu or 0)
        try:
            outputs = instance.call(checked, True, converter.allocate)
        finally:
            idle.append(instance)
        if outputs is NotImplemented:
            raise TypeError(f"{self!r} cannot read the memory of one of these arguments")
        return outputs

    def stream(self, /, *arguments: Any, fps: float | None = None, **named: Any) -> Stream:
        """Runs it on each frame of an iterable, with history, as the frames are asked for.

        The first image input takes the frames. Later ones take frames too, or one image. TIME goes by `fps`,
        25 by default, which a parameter of that name gets as well.
        """
        if fps is not None and "fps" in self._places:
            named["fps"] = fps
        return Stream(self, self._bind(arguments, named), 25 if fps is None else fps)

    def fix(self, /, **named: Any) -> "Function":
        """This function with these parameters compiled in as constants, which can make it faster."""
        fixed = copy.copy(self)
        fixed._programs = self._programs
        fixed._defaults = self._bind((), named)
        fixed._fixed = bytes(
            was or port.name in named for was, port in zip(self._fixed, self._ports, strict=True)
        )
        return fixed

    def _shown_default(self, place: int) -> Any:
        port, fixed = self._ports[place], self._defaults[place]
        return fixed if fixed is not None else port.default if port.optional else inspect.Parameter.empty

    @property
    def __signature__(self) -> inspect.Signature | None:
        """None where Python cannot spell it: a name is a keyword, or a needed value follows a default."""
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        try:
            return inspect.Signature(
                [
                    inspect.Parameter(port.name, kind, default=self._shown_default(k))
                    for k, port in enumerate(self._ports)
                ]
            )
        except ValueError:
            return None

    def __repr__(self) -> str:
        return f"{self.__name__}({', '.join(port.name for port in self._ports)})"


def _encoded(text: str | bytes) -> bytes:
    if not isinstance(text, str | bytes):
        raise TypeError(f"a script's text is str or bytes, not {type(text).__name__}; load() takes a path")
    return text.encode() if isinstance(text, str) else text


def compile(text: str | bytes, *, function: str | None = None, name: str = "<text>") -> Function:
    """The text's `main`, or its only function, or the one that is named. Imports start at `name`'s folder."""
    return Function(_encoded(text), name, function)


def load(path: str | os.PathLike[str], *, function: str | None = None) -> Function:
    """As compile(), for a file."""
    name = os.path.abspath(os.fsdecode(path))
    if name.lower().endswith((".xfrp", ".gxfrp")):
        raise ValueError(f"{name}: an XFRP module's ports are files, so only the command runs one")
    with open(name, "rb") as file:
        return Function(file.read(_LONGEST_SCRIPT + 1), name, function)


def functions(text: str | bytes, *, name: str = "<text>") -> dict[str, Function]:
    """Each function that the text defines, by its name. Top-level statements are `main`."""
    encoded = _encoded(text)
    program = _native.Program(_runtime.context(0), os.fsencode(name), encoded, None)
    made = {each: Function(encoded, name, each) for each in program.functions(False) if each != "main"}
    return made | {"main": Function(encoded, name)} if program.entry()[0] else made
