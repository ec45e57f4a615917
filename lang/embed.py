"""Writes a C file that holds another file's bytes as a NUL-terminated array, and their number."""

import re
import sys
from pathlib import Path


def as_c(name: str, data: bytes) -> str:
    symbol = "embedded_" + re.sub(r"[^0-9A-Za-z]", "_", name)
    items = [f"'\\x{byte:02x}'," for byte in data + b"\0"]
    rows = ["".join(items[at : at + 16]) for at in range(0, len(items), 16)]
    size = f"const unsigned long {symbol}_size = {len(data)};"
    return "\n".join([f"const char {symbol}[] = {{", *rows, "};", size, ""])


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    target.write_text(as_c(source.name, source.read_bytes()), encoding="ascii")
