"""Finds the Python packages that only the benchmark needs, and installs them under build/."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.bench.harness import ROOT, Unavailable

VENV = ROOT / "build" / "peers"
# By the name that is imported. PyTorch and CuPy take gigabytes and must suit the driver, so are not here.
REQUIREMENTS = {
    "halide": ["halide==21.0.0"],
    "cv2": ["opencv-python-headless==5.1.0.95"],
    "vapoursynth": ["vapoursynth==81", "vapoursynth-akarin==1.5.0"],
    "numba": ["numba", "opencv-python-headless==5.1.0.95"],
    "matplotlib": ["matplotlib"],
}


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def has(python: Path, module: str) -> bool:
    check = "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
    return succeeds(python, "-c", check, module, "numpy", "PIL")


def newer_python() -> Path:
    """VapourSynth's wheels need Python 3.12."""
    found = [shutil.which(f"python3.{minor}") for minor in (12, 13, 14)]
    candidates = [sys.executable, *found, *sorted(Path.home().glob(".pyenv/versions/3.*/bin/python3"))]
    check = "import sys, ensurepip; sys.exit(sys.version_info < (3, 12))"
    return Path(next((path for path in candidates if path and succeeds(path, "-c", check)), sys.executable))


def install(python: Path, requirements: list[str]) -> None:
    print(f"bench: installing {' '.join(requirements)} in {VENV}", file=sys.stderr)
    if not succeeds(python, "-m", "pip", "--version") and not succeeds(
        newer_python(), "-m", "venv", "--clear", VENV
    ):
        raise Unavailable("Python cannot make a virtual environment; on Debian, install python3-venv")
    options = ["--only-binary=:all:", "--disable-pip-version-check", "--retries=1"]
    command: list[str | Path] = [python, "-m", "pip", "install", *options, "numpy", "pillow", *requirements]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"pip could not install it: {done.stderr.strip().splitlines()[-1:]}")


@cache
def python_with(module: str) -> Path:
    """An interpreter that can import the module."""
    own = VENV / "bin" / "python"
    others = [] if module in REQUIREMENTS and own.exists() else [sys.executable, shutil.which("python3")]
    for python in (own, *others):
        if python and has(Path(python), module):
            return Path(python)
    if module not in REQUIREMENTS:
        raise Unavailable(f"no Python here has {module}")
    install(own, REQUIREMENTS[module])
    return own


if __name__ == "__main__":
    try:
        python_with(sys.argv[1])
    except Unavailable as reason:
        print(f"There is no {sys.argv[1]}: {reason}", file=sys.stderr)
