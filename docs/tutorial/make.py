"""Makes the tutorial's pictures. Needs xterm: python3 -m docs.tutorial.make build/vpi"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from tests.cli.harness import ROOT
from tests.repl import tutorial
from tests.repl.harness import Display, environment, eventually

XTERM = ["xterm", "-ti", "vt340", "-xrm", "*numColorRegisters: 256", "-fa", "Monospace", "-fs", "10"]
XTERM += ["-bg", "#181818", "-fg", "#dddddd", "-geometry", "100x36", "-T", "terminal", "-e"]


def capture(display: Display, window: str, name: str) -> None:
    time.sleep(3)
    width, height = display.size(window)
    pixels = display.screenshot()[:height, :width].copy()
    Image.fromarray(pixels).quantize(256).save(ROOT / "docs/tutorial" / name, optimize=True)


def show_session(vpi: Path, folder: Path, display: Display) -> None:
    settings = environment(folder, VPI_PICTURES="sixel", **display.variables)
    with subprocess.Popen([*XTERM, str(vpi), "clip.mkv"], cwd=folder, env=settings) as terminal:
        window = display.window("terminal")
        for typed, _ in tutorial.exchanges():
            display.xdotool("type", "--delay", 2, typed + "\n")
            time.sleep(0.5)
            if typed.startswith(":show"):
                capture(display, window, "repl.png")
                break
        terminal.terminate()


def show_preview(vpi: Path, folder: Path, display: Display) -> None:
    script = folder / "sketch.vp"
    script.write_text(tutorial.exported())
    command = [str(vpi), script.name, "clip.mkv", "--preview", "--watch"]
    with subprocess.Popen(command, cwd=folder, env=environment(folder, **display.variables)) as preview:
        window = display.window("vpi: ")
        display.xdotool("key", "space", "3", "w", "mousemove", 600, 100)
        eventually(lambda: "paused" in display.xdotool("getwindowname", window))
        capture(display, window, "preview.png")
        script.write_text(tutorial.exported().replace("ink * e", "inc * e"))
        display.xdotool("key", "w")
        capture(display, window, "error.png")
        script.write_text(tutorial.tuned())
        eventually(lambda: "soft" in display.xdotool("getwindowname", window))
        display.xdotool("key", *["Up"] * 90, "Tab", *["Up"] * 3)
        capture(display, window, "panel.png")
        preview.terminate()


def main() -> None:
    vpi = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([vpi, ROOT / "samples/clip.vp", folder / "clip.mkv", "--lossless"], check=True)
        display = Display(folder)
        try:
            show_session(vpi, folder, display)
            show_preview(vpi, folder, display)
        finally:
            display.close()


if __name__ == "__main__":
    main()
