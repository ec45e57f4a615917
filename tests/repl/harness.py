"""A real terminal and a real display for the REPL and the preview, and clips whose pixels are known."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tests.cli.harness import TIMEOUT

Pixels = NDArray[np.uint8]
Found = TypeVar("Found")
PROMPT = r"vpi> "
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


def eventually(check: Callable[[], Found], what: object = "it") -> Found:
    """The first true result."""
    end = time.monotonic() + TIMEOUT
    while not (found := check()):
        if time.monotonic() > end:
            raise AssertionError(f"{what() if callable(what) else what} did not happen")
        time.sleep(0.02)
    return found


def environment(folder: Path, **more: str) -> dict[str, str]:
    """Nothing of the user's own terminal, display or history."""
    kept = {
        name: value for name, value in os.environ.items() if name == "PATH" or name.endswith("SAN_OPTIONS")
    }
    cache = os.environ.get("XDG_CACHE_HOME", str(folder / "cache"))
    return {**kept, "HOME": str(folder), "XDG_CACHE_HOME": cache, "TERM": "xterm", "LANG": "C.UTF-8", **more}


def counting_clip(path: Path, frames: int = 40) -> Pixels:
    """A lossless 64x36 clip: red is five times the frame's number, green is 100 and blue follows x."""
    pixels = np.full((frames, 36, 64, 3), 100, np.uint8)
    pixels[..., 0] = 5 * np.arange(frames).reshape(-1, 1, 1)
    pixels[..., 2] = np.arange(64) * 2
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "64x36", "-r", "25", "-i", "-"]
    subprocess.run(["ffmpeg", "-v", "error", *raw, "-c:v", "ffv1", path], input=pixels.tobytes(), check=True)
    return pixels


def counting_compiler(folder: Path) -> tuple[Path, Callable[[], int]]:
    """A value for CC, and what tells how often it has been run: the size of its path + ".log"."""
    program, log = folder / "counting-cc", folder / "counting-cc.log"
    program.write_text('#!/bin/sh\necho >>"$0.log"\nexec cc "$@"\n')
    program.chmod(0o755)
    log.touch()
    return program, lambda: log.stat().st_size


class Terminal:
    """A program on a pseudo-terminal of 100 by 30 cells."""

    def __init__(self, command: Sequence[str], folder: Path, settings: Mapping[str, str]) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 800, 480))
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=settings,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.unread = b""

    def send(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def _read(self) -> None:
        try:
            while select.select([self.master], [], [], 0)[0] and len(self.unread) < 1 << 22:
                self.unread += os.read(self.master, 1 << 16)
        except OSError:
            return

    def expect(self, pattern: str) -> str:
        """Returns all that came, up to the end of the match."""

        def search() -> "re.Match[bytes] | None":
            self._read()
            return re.search(pattern.encode(), self.unread, re.DOTALL)

        found = eventually(search, lambda: f"{pattern!r} after {self.unread[-600:]!r}")
        assert found
        text, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return text.decode(errors="replace")

    def enter(self, line: str) -> str:
        """Types a line, and returns the answer with its escapes."""
        self.send(line + "\r")
        self.expect(r"\x1b\[\?2004l\r")
        return self.expect(r"\x1b\[\?2004h(vpi|\.\.\.)> ").rsplit("\x1b[?2004h", 1)[0]

    def answer(self, line: str) -> str:
        return ESCAPES.sub("", self.enter(line))

    def status(self) -> int:
        def ended() -> bool:
            self._read()
            return self.process.poll() is not None

        eventually(ended, "the exit")
        return self.process.returncode

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)


class Display:
    """An X server of its own, which keeps its screen in a file."""

    def __init__(self, folder: Path, size: str = "1024x768") -> None:
        self.screen = folder / "Xvfb_screen0"
        options = [
            "-screen",
            "0",
            f"{size}x24",
            "-fbdir",
            str(folder),
            "-nolisten",
            "tcp",
            "-nocursor",
            "-noreset",
        ]
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self.server.stdout
        self.variables = {
            "DISPLAY": ":" + self.server.stdout.readline().strip(),
            # Emulated OpenGL takes seconds to start.
            "SDL_RENDER_DRIVER": "software",
            "SDL_FRAMEBUFFER_ACCELERATION": "0",
        }

    def xdotool(self, *words: object) -> str:
        command = ["xdotool", *map(str, words)]
        settings = {**os.environ, **self.variables}
        return subprocess.run(
            command, env=settings, capture_output=True, text=True, check=False
        ).stdout.strip()

    def window(self, title: str) -> str:
        """Waits for it, puts it in the corner and gives it the keyboard."""
        window = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", title), "a window")
        self.xdotool("windowmove", window, 0, 0, "windowfocus", window)
        return window

    def size(self, window: str) -> tuple[int, int]:
        facts = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", window).split())
        return int(facts["WIDTH"]), int(facts["HEIGHT"])

    def screenshot(self) -> Pixels:
        """It follows the screen, so copy what is to be compared later."""
        dump = np.memmap(self.screen, np.uint8, "r")
        header = struct.unpack(">25I", dump[:100].tobytes())
        start, width, height = header[0] + 12 * header[19], header[4], header[5]
        return np.asarray(dump[start : start + 4 * width * height]).reshape(height, width, 4)[..., 2::-1]

    def close(self) -> None:
        self.server.terminate()
        self.server.communicate()
