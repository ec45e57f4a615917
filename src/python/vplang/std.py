"""The filters of `import std;`, each compiled when it is first used: `vplang.std.Blur(frame, 4)`."""

import functools

from . import _function, _native, _runtime

_TEXT = b"import std;"


@functools.cache
def __dir__() -> list[str]:
    names = _native.Program(_runtime.context(0), b"<text>", _TEXT, None).functions(True)
    return sorted(name for name in names if not name.startswith("_"))


def __getattr__(name: str) -> _function.Function:
    if name.startswith("_") or name not in __dir__():
        raise AttributeError(f"std has no filter '{name}'")
    function: _function.Function = globals().setdefault(name, _function.Function(_TEXT, "<text>", name))
    return function
