"""Scripts in VapourSynth, against akarin's Expr on the same clips."""

from pathlib import Path

from tests.bench import inputs
from tests.bench.figures import figure, show_note, show_row, times
from tests.bench.harness import FULL_HD, ROOT, Bench, Unavailable, run_program
from tests.bench.packages import python_with
from tests.bench.yuv import FRAMES, PLANE_SCRIPTS

TYPICAL = ["curve", "blur", "limit", "edges", "levels", "mix"]


def run(bench: Bench) -> None:
    plugin = bench.vpi.parent / "src/vapoursynth/vplang.so"
    if not plugin.exists():
        raise Unavailable(f"{plugin} is not built")
    rival: list[str | Path] = [
        python_with("vapoursynth"),
        "-B",
        "-m",
        "tests.bench.rivals.vapoursynth_plugin",
    ]
    clip = inputs.clip(bench.size(FULL_HD), FRAMES, bench.folder)
    environment = {**bench.environment(), "PYTHONPATH": str(ROOT)}
    show_row("expression", "vp.Run ms", "Expr ms", "lead")
    for bits in 8, 16:
        for name in TYPICAL:
            arguments = [str(PLANE_SCRIPTS / f"{name}.vp"), str(clip), str(bits), "0" if bench.trial else "1"]
            said = run_program([*rival, plugin, *arguments], "VapourSynth", environment)
            mine, theirs = map(float, said.stdout.split())
            least = 1.5 if bits == 8 else None
            verdict = bench.judge(f"{name} in VapourSynth, against Expr", theirs / mine, least)
            show_row(
                f"{name}, {bits}-bit", figure(mine), figure(theirs), times(theirs / mine), verdict=verdict
            )
    show_note("Milliseconds a frame.")
