"""Starts programs that load the plug-ins. As a command, runs tests in a Python that has VapourSynth."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.bench.packages import VENV, has

BUILD = Path(os.environ["VPI"]).resolve().parent
SKIPPED = 77


@cache
def host_environment() -> dict[str, str]:
    """A sanitized library needs its runtime first, and that needs C++'s before a host throws anything."""
    libraries = subprocess.check_output(["ldd", BUILD / "libvplang.so"], text=True).split()
    runtimes = [word for word in libraries if "/libasan." in word]
    if not runtimes:
        return dict(os.environ)
    # The hosts leave memory of their own at the exit.
    options = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return {**os.environ, "LD_PRELOAD": f"{runtimes[0]} libstdc++.so.6", "ASAN_OPTIONS": options}


def main() -> int:
    found = [python for python in (VENV / "bin/python", Path(sys.executable)) if has(python, "vapoursynth")]
    if not found:
        print("skipped: no Python here has VapourSynth, whose wheels need Python 3.12")
        return SKIPPED
    return subprocess.call([found[0], "-m", "unittest", "-v", *sys.argv[1:]], env=host_environment())


if __name__ == "__main__":
    sys.exit(main())
