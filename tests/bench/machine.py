"""Names the hardware that figures are measured on."""

import ctypes
import platform
import re
from pathlib import Path

from tests.bench.harness import cores


def gpu_name() -> str | None:
    """This also keeps the driver loaded, which spares each run of vpi the card's initialisation."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    name = ctypes.create_string_buffer(128)
    if driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0):
        return None
    return name.value.decode()


def describe() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor, card = f"{cores()} cores of {model[1] if model else platform.machine()}", gpu_name()
    return f"{processor}, {card}" if card else processor
