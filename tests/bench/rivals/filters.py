"""Each filter of std, beside the calls of OpenCV and the filters of FFmpeg that do the same work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from tests.bench.inputs import Pixels


@dataclass(frozen=True)
class Pictures:
    """OpenCV's inputs, and an output that is allocated once."""

    a: Pixels
    b: Pixels
    mask: Pixels
    part: Pixels
    out: Pixels
    grey: Any
    flow: Any


@dataclass(frozen=True)
class Case:
    call: str  # a stage, or whole statements that end in `;`
    opencv: Callable[[Pictures], object] | None = None
    ffmpeg: str | None = None
    # Those of `main`. `video` is YUV, and the pictures are RGB.
    inputs: str = "a"
    label: str | None = None

    @property
    def name(self) -> str:
        return self.label or self.call

    @property
    def filter(self) -> str:
        return self.name.split("(")[0]


CLAMP: dict[str, Any] = {"borderType": cv2.BORDER_REPLICATE}
RAMP = np.arange(256)[::-1].astype(np.uint8)
TILT = np.array([[0.9, 0.1, 20], [-0.05, 1, 30], [2e-5, 1e-5, 1]])
PQ = "zscale=tin=smpte2084:pin=bt2020:t=linear:p=bt709:npl=203,format=gbrpf32le"


def luma(image: Pixels) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def on_luma(p: Pictures, change: Callable[[Any], Any]) -> object:
    planes = cv2.cvtColor(p.a, cv2.COLOR_RGB2YCrCb)
    cv2.insertChannel(change(cv2.extractChannel(planes, 0)), planes, 0)
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB, p.out)


def gaussian(p: Pictures, sigma: int) -> Any:
    return cv2.GaussianBlur(p.a, (6 * sigma + 1, 6 * sigma + 1), sigma, p.out, **CLAMP)


def sobel(p: Pictures) -> object:
    dx, dy = (cv2.Sobel(p.a, cv2.CV_32F, x, 1 - x) for x in (0, 1))
    return cv2.convertScaleAbs(cv2.magnitude(dx, dy), p.out)


def blurs(r: int) -> list[Case]:
    return [
        Case(f"Blur({r})", lambda p: gaussian(p, r), f"gblur={r}"),
        Case(f"BoxBlur({r})", lambda p: cv2.blur(p.a, (2 * r + 1,) * 2, p.out, **CLAMP), f"avgblur={r}"),
    ]


def median(r: int) -> Case:
    return Case(f"Median({r})", lambda p: cv2.medianBlur(p.a, 2 * r + 1, p.out), f"median={r}")


def extremes(r: int) -> list[Case]:
    square = np.ones((2 * r + 1,) * 2, np.uint8)
    return [
        Case(f"Erode({r})", lambda p: cv2.erode(p.a, square, p.out), "erosion" if r == 1 else None),
        Case(f"Dilate({r})", lambda p: cv2.dilate(p.a, square, p.out), "dilation" if r == 1 else None),
    ]


def bilateral(r: int) -> Case:
    return Case(f"Bilateral({r})", lambda p: cv2.bilateralFilter(p.a, 2 * r + 1, 30, r, p.out, **CLAMP))


def guided(r: int) -> Case:
    def by_channel(p: Pictures) -> object:
        return cv2.merge([cv2.ximgproc.guidedFilter(c, c, r, 400) for c in cv2.split(p.a)])

    return Case(f"out = Guided(a, a, {r});", by_channel, f"guided=radius={r}", label=f"Guided({r})")


def resize(by: str, method: str, flags: str, way: int | None) -> Case:
    """OpenCV's cubic and Lanczos do not widen when they shrink, which is less work."""
    above, below = map(int, by.split("/"))
    scale = above / below
    return Case(
        f"Resize(a.width * {above} / {below}, 0, {method})",
        None if way is None else lambda p: cv2.resize(p.a, None, None, scale, scale, way),
        f"scale=iw*{by}:ih*{by}:flags={flags}",
        label=f"Resize({by}, {method})",
    )


def number(name: str, call: str, inputs: str, *peers: Any) -> Case:
    return Case(f"out = {call};", peers[0], peers[1] if peers[1:] else None, inputs, name)


def match(p: Pictures) -> object:
    return cv2.minMaxLoc(cv2.matchTemplate(p.a, p.part, cv2.TM_SQDIFF))


def rotate(p: Pictures) -> object:
    height, width = p.a.shape[:2]
    return cv2.warpAffine(
        p.a, cv2.getRotationMatrix2D((width / 2, height / 2), 10, 1), (width, height), p.out
    )


def remap(p: Pictures) -> object:
    return cv2.remap(p.a, p.flow, None, cv2.INTER_LINEAR, p.out, cv2.BORDER_REPLICATE)


def farneback(p: Pictures) -> object:
    return cv2.calcOpticalFlowFarneback(luma(p.a), luma(p.b), None, 0.5, 3, 15, 3, 5, 1.2, 0)


CASES = [
    Case("Invert", lambda p: cv2.bitwise_not(p.a, p.out), "negate"),
    Case("Grey", lambda p: luma(p.a), "format=gray"),
    Case(
        "Gamma(2.2)",
        lambda p: cv2.LUT(p.a, RAMP, p.out),
        "lutrgb=r=gammaval(.45):g=gammaval(.45):b=gammaval(.45)",
    ),
    Case("Levels(16, 235)", lambda p: cv2.convertScaleAbs(p.a, p.out, 1.16, -18), "colorlevels=rimin=.06"),
    Case(
        "Curves({{0, 0}, {128, 150}, {255, 255}})",
        lambda p: cv2.LUT(p.a, RAMP, p.out),
        "curves=all='0/0 .5/.6 1/1'",
        label="Curves",
    ),
    Case("Hue(30)", None, "huesaturation=hue=30"),
    Case(
        "Saturation(1.3)",
        lambda p: cv2.transform(p.a, 1.3 * np.eye(3) - 0.1, p.out),
        "colorchannelmixer=rr=1.2:rg=-.1",
    ),
    Case(
        "WhiteBalance",
        lambda p: cv2.transform(p.a, np.diag(128 / np.array(cv2.mean(p.a)[:3])), p.out),
        "grayworld",
    ),
    Case("Lut(cube)", None, "lut3d={cube}", "a, (array)cube"),
    Case("Equalize", lambda p: on_luma(p, cv2.equalizeHist), "histeq"),
    Case("Clahe", lambda p: on_luma(p, cv2.createCLAHE(2).apply)),
    Case("Threshold", lambda p: cv2.threshold(luma(p.a), 0, 255, cv2.THRESH_OTSU)),
    Case("Histogram", lambda p: cv2.calcHist([luma(p.a)], [0], None, [256], [0, 256])),
    Case("ToLinear", None, "zscale=tin=iec61966-2-1:t=linear,format=gbrpf32le"),
    Case("FromLinear", None, "zscale=tin=linear:t=iec61966-2-1,format=gbrpf32le"),
    Case("Primaries(bt2020)", None, "zscale=tin=iec61966-2-1:pin=bt709:t=iec61966-2-1:p=bt2020"),
    Case(
        "a.transfer = pq; a.primaries = bt2020; out = ToneMap(a);",
        None,
        f"{PQ},tonemap=mobius:desat=0,zscale=tin=linear:pin=bt709:t=bt709:p=bt709,format=gbrp",
        label="ToneMap",
    ),
    *blurs(1),
    *blurs(4),
    *blurs(25),
    Case("Sharpen", lambda p: cv2.addWeighted(p.a, 2, gaussian(p, 1), -1, 0, p.out)),
    *map(median, (1, 2, 5, 25)),
    *extremes(1),
    *extremes(15),
    *map(bilateral, (2, 6)),
    *map(guided, (4, 16)),
    Case(
        "NlMeans(10, 2, 5)", lambda p: cv2.fastNlMeansDenoising(p.a, p.out, 10, 5, 11), "nlmeans=10:5:5:11:11"
    ),
    Case("Sobel", sobel, "sobel"),
    Case("Canny", lambda p: cv2.Canny(luma(p.a), 50, 150)),
    Case("ChromaKey", None, "format=rgba,colorkey=green:.2:.1"),
    Case("Despill", None, "despill"),
    number(
        "Blend",
        "Blend(a, b)",
        "a, b",
        lambda p: cv2.addWeighted(p.a, 0.5, p.b, 0.5, 0, p.out),
        "split,blend=all_opacity=.5",
    ),
    number("Mask", "Mask(a, b, mask)", "a, b, mask", None, "split=3,maskedmerge"),
    number(
        "Overlay",
        "Overlay(a, b, opacity = 0.5)",
        "a, b",
        lambda p: cv2.addWeighted(p.a, 0.5, p.b, 0.5, 0, p.out),
    ),
    resize("1/2", "AREA", "area", cv2.INTER_AREA),
    resize("2/3", "BICUBIC", "bicubic", None),
    resize("1/3", "LANCZOS", "lanczos", None),
    resize("2/1", "BICUBIC", "bicubic", cv2.INTER_CUBIC),
    resize("3/2", "LANCZOS", "lanczos", cv2.INTER_LANCZOS4),
    Case("FlipX", lambda p: cv2.flip(p.a, 1, p.out), "hflip"),
    # FFmpeg's vflip and crop only move a pointer.
    Case("FlipY", lambda p: cv2.flip(p.a, 0, p.out)),
    Case("Turn", lambda p: cv2.rotate(p.a, cv2.ROTATE_90_CLOCKWISE), "transpose=clock"),
    Case("Rotate(10)", rotate, "rotate=10*PI/180"),
    Case(
        f"Warp(mat3({', '.join(map(str, TILT.T.flat))}))",
        lambda p: cv2.warpPerspective(p.a, TILT, p.a.shape[1::-1], p.out, borderMode=cv2.BORDER_REPLICATE),
        "perspective=20:30:W-20:0:0:H:W:H-30",
        label="Warp(matrix)",
    ),
    Case("(array)d[a]; c@d { c = vec2(c.y, c.x) / 99; } out = Warp(a, flow = d);", remap, label="Warp(flow)"),
    Case("PyramidDown", lambda p: cv2.pyrDown(p.a)),
    Case("PyramidUp", lambda p: cv2.pyrUp(p.a)),
    Case("Integral", lambda p: cv2.integral(luma(p.a), sdepth=cv2.CV_64F)),
    number(
        "Fft", "Fft(a.Y)", "a", lambda p: cv2.dft(luma(p.a).astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)
    ),
    number("Flow", "Flow(a, b)", "a, b", farneback),
    Case("Corners", lambda p: cv2.goodFeaturesToTrack(luma(p.a), 100, 0.01, 10)),
    Case(
        "mask > Components > {out, stats}; print(stats[4, 1]);",
        lambda p: cv2.connectedComponentsWithStats(luma(p.mask)),
        None,
        "mask",
        "Components",
    ),
    Case(
        "Distance",
        lambda p: cv2.distanceTransform(luma(p.mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
        None,
        "mask",
    ),
    Case("HoughLines", lambda p: cv2.HoughLines(p.grey, 1, np.pi / 180, 200), None, "edges"),
    Case("{a, part} > Match > {out, y, cost};", match, None, "a, part", "Match"),
    Case("Waveform", None, "format=yuv444p,waveform"),
    Case("Vectorscope", None, "format=yuv444p,vectorscope"),
    number("Psnr", "Psnr(a, b)", "a, b", lambda p: cv2.PSNR(p.a, p.b), "split,psnr"),
    number("Ssim", "Ssim(a, b)", "a, b", None, "split,ssim"),
    Case("f@video { out += SceneCut(f); }", None, "scdet", "video", "SceneCut"),
    Case("Deinterlace", None, "bwdif=send_frame", "video"),
    Case("InverseTelecine", None, "fieldmatch,decimate", "video"),
    Case("Deband", None, "deband", "video"),
    Case("Grain", None, "noise=c0s=8:c0f=t", "video"),
    Case("TemporalMedian(1)", None, "tmedian=1", "video"),
    Case("TemporalMedian(4)", None, "tmedian=4", "video"),
    Case("Deflicker", None, "deflicker=11", "video"),
    Case("AutoCrop", None, "cropdetect", "video"),
    Case("Stabilize", None, "deshake", "video"),
    Case("Denoise", None, "atadenoise=s=5", "video"),
    Case("Difference", None, "format=gbrp,tblend=all_mode=difference,format=yuv420p", "video"),
    Case("Foreground", None, None, "video"),
    Case("MotionDenoise", None, None, "video"),
    Case("Timecode", None, "drawtext=timecode='00\\:00\\:00\\:00':r=30:box=1", "video"),
]
