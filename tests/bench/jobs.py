"""Every workload and pipeline as a command with its inputs, for the suites that run them all alike."""

from dataclasses import dataclass
from pathlib import Path

from tests.bench import inputs
from tests.bench.harness import FULL_HD, WORKLOADS, XGA, Bench

PIPELINES = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("[!_]*.vp"))}
WORKLOAD_NAMES = sorted(path.stem for path in WORKLOADS.glob("*.vp"))
CLIP_FRAMES = 16


@dataclass(frozen=True)
class Job:
    script: Path
    inputs: list[Path]
    outputs: list[Path]
    options: list[str]

    @property
    def arguments(self) -> list[str | Path]:
        return [*self.inputs, *self.outputs, *self.options, "--device=cpu"]

    def written(self) -> list[bytes]:
        return [path.read_bytes() for path in self.outputs]


def workload(bench: Bench, name: str) -> Job:
    size = bench.size(XGA if name in ("match", "match_all", "lines", "hough") else FULL_HD)
    if name in ("trails", "lines"):
        files, output = [inputs.clip(size, CLIP_FRAMES, bench.folder)], "out.y4m"
    else:
        files, output = inputs.stills(name.removesuffix("_all"), size, bench.folder), "out.ppm"
    return Job(WORKLOADS / f"{name}.vp", files, [] if name == "hough" else [bench.folder / output], [])


def command(bench: Bench, script: Path) -> Job:
    """The script's first line is its command, whose inputs are those of `inputs.named`."""
    words = script.read_text(encoding="utf-8").splitlines()[0].split()[3:]
    files = words[: words.index("--set")] if "--set" in words else words
    size = (480, 270) if bench.trial else FULL_HD
    sources = [inputs.named(file, size, bench.folder) for file in files if not file.startswith("out.")]
    # A .ppm has the levels as they were computed, without a conversion to grey.
    outputs = [bench.folder / file.replace(".pgm", ".ppm") for file in files if file.startswith("out.")]
    return Job(script, sources, outputs, words[len(files) :])


def pipeline(bench: Bench, name: str) -> Job:
    return command(bench, PIPELINES[name])


def job(bench: Bench, name: str) -> Job:
    return pipeline(bench, name) if name in PIPELINES else workload(bench, name)
