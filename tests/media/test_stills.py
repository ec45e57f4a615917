"""Stills and animations that other libraries write, and what vpi writes in turn."""

import io
import itertools
import os
import random
import struct
import subprocess

import cv2
import numpy as np
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from tests.media.harness import IDENTITY, MediaTest, noise, psnr, scene
from tests.media.test_images import chunk, deep_png, png

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6" note="kept"/></x:xmpmeta>'
EXIF_IFD, GPS_IFD, TAKEN, COPYRIGHT, ORIENTATION = 0x8769, 0x8825, 0x9003, 0x8298, 0x112
COLOURS = "red", "lime", "blue"


def stored(pixels, orientation):
    """What a file with this EXIF orientation holds, to show these pixels."""
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels.swapaxes(0, 1) if orientation > 4 else pixels)


def turning(orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def picture(height, width, channels):
    """Smooth, from 0 to 1, and nowhere so transparent that premultiplying would lose its colour."""
    alpha = np.tile(np.linspace(0.5, 1, width)[None, :, None], (height, 1, 1))
    colour = scene(height, width)[..., : 1 if channels < 3 else 3] / 255
    return np.dstack([colour, alpha]) if channels % 2 == 0 else colour


def as_rgba(pixels):
    colour = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1].repeat(3, axis=2)
    return np.dstack([colour, pixels[..., -1] if pixels.shape[2] % 2 == 0 else np.ones(pixels.shape[:2])])


def codes(pixels, kind):
    return (pixels if np.dtype(kind).kind == "f" else np.rint(pixels * np.iinfo(kind).max)).astype(kind)


class StillTest(MediaTest):
    def open(self, name):
        image = Image.open(self.folder / name)
        self.addCleanup(image.close)
        return image

    def pam(self, name):
        """As RGBA from 0 to 1."""
        header, data = self.read(name).split(b"ENDHDR\n", 1)
        fields = dict(line.split(b" ", 1) for line in header.splitlines()[1:])
        most, shape = int(fields[b"MAXVAL"]), [int(fields[key]) for key in (b"HEIGHT", b"WIDTH", b"DEPTH")]
        return as_rgba(np.frombuffer(data, ">u2" if most > 255 else "u1").reshape(shape) / most)

    def shown(self, name):
        self.copy(name, "shown.pam")
        return self.pam("shown.pam")

    def plain_png(self, pixels, bits):
        if bits > 8:
            return self.put("plain.png", deep_png(codes(pixels, "u2")))
        return self.save("plain.png", codes(pixels, "u1").squeeze())


class EveryKind(StillTest):
    """Each writer stores a picture in a way that the seed picks, and returns the error to allow."""

    def tifffile_writes(self, name, pixels, pick):
        channels, orientation = pixels.shape[2], pick(range(1, 9))
        kind = pick(["u1", "u2", "u4", "i2", "f2", "f4", "f8"])
        premultiplied = channels % 2 == 0 and pick([False, True])
        if premultiplied:
            pixels = np.dstack([pixels[..., :-1] * pixels[..., -1:], pixels[..., -1]])
        planar = channels > 1 and pick([False, True])
        data = stored(codes(pixels, kind), orientation)
        compression = pick([None, "zlib"])
        tifffile.imwrite(
            self.folder / name,
            np.moveaxis(data, 2, 0) if planar else data.squeeze(),
            photometric="rgb" if channels > 2 else "minisblack",
            planarconfig="separate" if planar else "contig" if channels > 1 else None,
            extrasamples=["assocalpha" if premultiplied else "unassalpha"] if channels % 2 == 0 else None,
            tile=pick([None, (16, 16), (32, 48)]),
            rowsperstrip=pick([1, 7, 1000]),
            compression=compression,
            predictor=bool(compression) and kind[0] != "f" and pick([False, True]),
            byteorder=pick("<>"),
            bigtiff=pick([False, True]),
            extratags=[(ORIENTATION, "H", 1, orientation)],
        )
        return (0.51 / 255 if kind == "u1" else 5e-4 if kind == "f2" else 3e-5) * (4 if premultiplied else 1)

    def magick_writes(self, name, pixels, pick):
        ending = name.split(".")[1]
        bits = pick({"tif": [8, 10, 12, 14, 16], "dpx": [8, 10, 12, 16], "pam": [8, 16]}[ending])
        if ending == "dpx" and pixels.shape[2] == 4:
            bits = pick([8, 16])  # ImageMagick's other depths are not packed as their header says
        options = ["-depth", str(bits)]
        if ending == "tif":
            options += [
                "-compress",
                pick(["none", "lzw", "zip", "rle"]),
                "-interlace",
                pick(["none", "plane"]),
            ]
            # ImageMagick garbles tiles of other depths.
            options += pick([[], ["-define", "tiff:tile-geometry=16x16"]]) * (bits % 8 == 0)
        if ending == "dpx":
            options += ["-type", "TrueColorAlpha" if pixels.shape[2] % 2 == 0 else "TrueColor"]
        self.tool("convert", self.plain_png(pixels, 16), *options, name)
        return 2.1 / (2**bits - 1)

    def pillow_writes(self, name, pixels, pick):
        ending = name.split(".")[1]
        orientation = pick(range(1, 9)) if ending in ("jpg", "webp", "png") else 1
        options = {
            "jpg": {"quality": 98, "subsampling": pick([0, 1, 2]), "progressive": pick([False, True])},
            "webp": {"lossless": pick([False, True]), "quality": 98},
            "tga": {"rle": pick([False, True]), "orientation": pick([1, -1])},
        }.get(ending, {})
        self.save(
            name, stored(codes(pixels, "u1"), orientation).squeeze(), exif=turning(orientation), **options
        )
        return 0.05 if ending == "jpg" or options.get("lossless") is False else 0.51 / 255

    def avifenc_writes(self, name, pixels, pick):
        turns, bits = pick(range(4)), pick([8, 10, 12])
        mirror = pick([None, 0, 1])
        options = ["--depth", str(bits), "--yuv", "444", "--min", "0", "--max", "0", "--speed", "10"]
        options += ["--irot", str(turns)] + (["--imir", str(mirror)] if mirror is not None else [])
        options += pick([[], ["--premultiply"]])
        pixels = np.rot90(pixels if mirror is None else np.flip(pixels, mirror), -turns)
        self.tool("avifenc", *options, self.plain_png(pixels, bits), name)
        return 5 / (2**bits - 1) + 1e-3

    def cjxl_writes(self, name, pixels, pick):
        bits = pick([8, 16]) if pixels.shape[2] % 2 else 8  # cjxl 0.7 keeps 8 bits of alpha
        self.tool("cjxl", "--quiet", "-d", "0", "-e", "3", self.plain_png(pixels, bits), name)
        return 0.51 / (2**bits - 1)

    def heif_enc_writes(self, name, pixels, pick):
        self.tool("heif-enc", "-q", str(pick([80, 95])), "-o", name, self.plain_png(pixels, 8))
        return 0.06

    def ffmpeg_writes_exr(self, name, pixels, pick):
        rgba = as_rgba(pixels)
        planes = np.dstack([rgba[..., :3] * rgba[..., 3:], rgba[..., 3]]).transpose(2, 0, 1)[[1, 2, 0, 3]]
        form, count = ("gbrapf32le", 4) if pixels.shape[2] % 2 == 0 else ("gbrpf32le", 3)
        how = f"-format {pick(['half', 'float'])} -compression {pick(['none', 'rle', 'zip1', 'zip16'])}"
        size = f"{pixels.shape[1]}x{pixels.shape[0]}"
        self.ffmpeg(
            f"-f rawvideo -s {size} -pix_fmt {form} -i - {how} {name}", planes[:count].astype("<f4").tobytes()
        )
        return 2e-3

    def numpy_writes_pfm(self, name, pixels, pick):
        height, width, channels = pixels.shape
        order = pick("<>")
        header = f"P{'F' if channels == 3 else 'f'}\n{width} {height}\n{-1.0 if order == '<' else 1.0}\n"
        self.put(name, header.encode() + pixels[::-1].astype(order + "f4").tobytes())
        return 3e-5

    def test_what_others_write_is_read(self):
        every, opaque = (1, 2, 3, 4), (1, 3)
        cases = [
            (self.tifffile_writes, "tif", every, 48),
            (self.magick_writes, "tif", every, 16),
            (self.magick_writes, "dpx", (3, 4), 4),
            (self.magick_writes, "pam", every, 4),
            (self.pillow_writes, "jpg", opaque, 8),
            (self.pillow_writes, "webp", (3, 4), 8),
            (self.pillow_writes, "png", every, 8),
            (self.pillow_writes, "tga", every, 4),
            (self.pillow_writes, "bmp", opaque, 2),
            (self.avifenc_writes, "avif", every, 12),
            (self.cjxl_writes, "jxl", every, 4),
            (self.heif_enc_writes, "heic", (3, 4), 2),
            (self.ffmpeg_writes_exr, "exr", (3, 4), 4),
            (self.numpy_writes_pfm, "pfm", opaque, 4),
        ]
        seed = int(os.environ.get("VPI_SEED", "1"))
        pick = random.Random(seed).choice
        (self.folder / "in").mkdir()
        expected = []
        for writer, ending, channels, count in cases:
            for k in range(count):
                pixels = picture(pick(range(65, 80)), pick(range(81, 100)), channels[k % len(channels)])
                name = f"in/{len(expected) + 1}.{ending}"
                expected.append((name, as_rgba(pixels), writer(name, pixels, pick)))
        self.copy("in", "%d.pam")
        for k, (name, pixels, error) in enumerate(expected):
            with self.subTest(name, seed=seed):
                self.assert_near(self.pam(f"{k + 1}.pam"), pixels, error + 1e-5)

    def others_read(self, name):
        ending = name.split(".")[1]
        if decoder := {"avif": "avifdec", "heic": "heif-convert", "jxl": "djxl"}.get(ending):
            self.tool(decoder, name, "decoded.png")
            name = "decoded.png"
        if ending == "exr":
            planes = np.frombuffer(self.ffmpeg(f"-i {name} -f rawvideo -"), "<f4").reshape(-1, 67, 86)
            pixels = as_rgba(
                planes[[2, 0, 1, 3][: len(planes)] if len(planes) > 1 else [0]].transpose(1, 2, 0)
            )
            return np.dstack([pixels[..., :3] / pixels[..., 3:], pixels[..., 3]])
        self.tool(
            "convert", name, "-auto-orient", "-set", "colorspace", "sRGB", "-depth", "16", "decoded.pam"
        )
        return self.pam("decoded.pam")

    def test_what_is_written_is_read_by_others(self):
        exact = {"png": 16, "tif": 16, "exr": 16, "dpx": 16, "pfm": 16, "pam": 16, "tga": 8}
        lossy = "jpg", "webp", "avif", "heic", "jxl"
        for k, ending in itertools.product(range(4), [*exact, *lossy]):
            channels, bits = ((1, 16), (2, 8), (3, 8), (4, 16))[k]
            with self.subTest(ending, channels=channels, bits=bits):
                pixels = picture(67, 86, channels - (ending in ("jpg", "pfm") and channels % 2 == 0))
                self.copy(self.plain_png(pixels, bits), f"out.{ending}")
                error = 0.06 if ending in lossy else 1.1 / (2 ** min(bits, exact[ending]) - 1)
                self.assert_near(self.others_read(f"out.{ending}"), as_rgba(pixels), error)


class Reading(StillTest):
    def test_more_kinds_of_tiff(self):
        self.save("base.png", scene())
        self.save("jpeg.tif", scene(), compression="jpeg")
        self.ffmpeg("-i base.png -pix_fmt yuv420p subsampled.tif")
        for name, how in {
            "half.tif": "-depth 16 -define quantum:format=floating-point -compress zip",
            "palette.tif": "-type palette",
            "inks.tif": "-colorspace CMYK",
            "inks.jpg": "-colorspace CMYK",
            "lab.tif": "-colorspace Lab",
        }.items():
            self.tool("convert", "base.png", *how.split(), name)
        for name in set(self.listing()):
            with self.subTest(name):
                self.assertGreater(
                    psnr(self.shown(name)[..., :3] * 255, scene()), 26 if name[0] in "sl" else 30
                )

    def test_the_pixels_of_a_bigtiff_are_not_taken_for_tags(self):
        dng_version, side = 0xC612, 64
        fields = {256: side, 257: side, 258: 16, 262: 1, 273: 16, 279: 2 * side * side}
        pixels = struct.pack("<H", dng_version) * side * side
        entries = b"".join(struct.pack("<HHQQ", tag, 3, 1, value) for tag, value in fields.items())
        header = b"II+\0" + struct.pack("<HHQ", 8, 0, 16 + len(pixels))
        self.put("big.tif", header + pixels + struct.pack("<Q", len(fields)) + entries + bytes(8))
        self.assert_near(self.shown("big.tif")[..., 0] * 65535, np.full((side, side), dng_version), 0.01)

    def test_a_further_channel_is_alpha_only_if_it_says_so_or_says_nothing(self):
        pixels = noise(8, 9, 4).astype("u1")
        tifffile.imwrite(
            self.folder / "infrared.tif", pixels, photometric="rgb", extrasamples=["unspecified"]
        )
        self.assertIn("1 further channel is neither colour nor alpha", self.copy("infrared.tif", "out.png"))
        self.assertEqual(self.open("out.png").mode, "RGB")
        self.ffmpeg(f"-i {self.save('in.png', pixels)} ffmpeg.tif")
        self.assert_near(self.shown("ffmpeg.tif") * 255, pixels, 1e-9)

    def test_damage_is_refused(self):
        self.save("a.tif", scene(480, 640), compression="tiff_adobe_deflate")
        tifffile.imwrite(
            self.folder / "b.tif", scene(480, 640).astype("f2"), compression="zlib", tile=(64, 64)
        )
        self.save("c.jpg", scene(480, 640))
        self.copy(self.save("in.png", noise(99, 99)), "d.avif")
        self.copy("in.png", "e.jxl")
        self.copy("in.png", "f.pfm")
        for name in "a.tif", "b.tif", "c.jpg", "d.avif", "e.jxl", "f.pfm":
            with self.subTest(name):
                data = self.read(name)
                half = len(data) // 2
                self.put(name, data[:half] + (b"\xff" * 512 + data[half + 512 :] if name < "d" else b""))
                self.refused(name, "out.png", saying=f"{name}: ")

    def test_a_sloppy_jpeg_is_read_with_a_note(self):
        data = self.read(self.save("good.jpg", scene()))
        self.put("in.jpg", data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1))
        self.assertIn("2 extraneous bytes", self.copy("in.jpg", "out.png"))
        self.assert_near(self.load("out.png"), self.load("good.jpg"), 1)

    def test_a_harmless_fault_in_a_jpeg_does_not_hide_damage(self):
        for progressive in False, True:
            data = self.read(self.save("good.jpg", noise(64, 64), progressive=progressive))
            sloppy = {
                "extraneous bytes": data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
                "JFIF revision": data.replace(b"JFIF\0\1", b"JFIF\0\7", 1),
            }
            for fault, data in sloppy.items():
                with self.subTest(fault, progressive=progressive):
                    self.assertIn(fault, self.copy(self.put("in.jpg", data), "sloppy.png"))
                    cut = data[:-300]
                    self.refused(
                        self.put("in.jpg", cut + b"\xff\xd9"), "out.png", saying="end of data segment"
                    )
                    self.refused(self.put("in.jpg", cut), "out.png", saying="Premature end of JPEG file")

    def test_a_jpeg_may_lack_its_end_marker_but_nothing_before_it(self):
        for progressive in False, True:
            with self.subTest(progressive=progressive):
                data = self.read(self.save("good.jpg", noise(64, 64), progressive=progressive))
                self.copy("good.jpg", "good.png")
                self.assertIn("Premature end", self.copy(self.put("in.jpg", data[:-2]), "read.png"))
                self.assert_near(self.load("read.png"), self.load("good.png"), 0)
                for end in -4, data.rindex(b"\xff\xc4"), data.rindex(b"\xff\xda"):
                    self.refused(self.put("in.jpg", data[:end]), "out.png", saying="in.jpg")

    def test_a_jpeg_without_its_end_marker_needs_a_scan_of_each_component(self):
        grey = self.read(self.save("grey.jpg", noise(64, 64)[..., 0]))
        frame, scan = grey.index(b"\xff\xc0"), grey.index(b"\xff\xda")
        head = grey[:frame] + bytes.fromhex("ffc0 0011 08 0040 0040 03 011100 021100 031100")
        head += grey[frame + 13 : scan]
        scans = [grey[scan : scan + 5] + bytes([k]) + grey[scan + 6 : -2] for k in (1, 2, 3)]
        self.copy(self.put("good.jpg", head + b"".join(scans) + b"\xff\xd9"), "good.png")
        self.assertIn("Premature end", self.copy(self.put("in.jpg", head + b"".join(scans)), "read.png"))
        self.assert_near(self.load("read.png"), self.load("good.png"), 0)
        for cut in scans[0], scans[0] + scans[1], b"".join(scans)[:-20]:
            self.refused(self.put("in.jpg", head + cut), "out.png", saying="Premature end of JPEG file")

    def test_a_pfm_says_when_it_has_pictures_that_cannot_be_read(self):
        big, small = b"Pf\n4 4\n-1.0\n" + bytes(64), b"Pf\n2 2\n-1.0\n" + bytes(16)
        self.assertEqual(len(self.seen(self.put("in.pfm", 3 * big + b"\n"))), 3)
        self.assertIn("after picture 2", self.copy(self.put("in.pfm", (3 * big)[:-10]), "%d.png", status=1))
        self.assertIn("after picture 1", self.copy(self.put("in.pfm", big + small), "out.png"))

    def test_a_failed_save_gives_its_own_cause(self):
        self.copy(self.save("in.png", scene()), "in.avif")
        script = "img > main > out { (image)out[16400, 8]; p@out { p = img[0, 0]; } }"
        said = [
            self.vpi(self.write("wide.vp", script), name, "out.webp", status=1)[1]
            for name in ("in.png", "in.avif")
        ]
        self.assertIn("too large", said[0])
        self.assertEqual(said[1], said[0])

    def test_a_jpeg_with_a_long_header_and_a_second_picture(self):
        exif = Image.Exif()
        exif[EXIF_IFD] = {0x927C: random.Random(1).randbytes(5000)}
        first, second = self.save("a.jpg", scene(), exif=exif), self.save("b.jpg", scene()[..., 0])
        self.copy(self.put("in.jpg", self.read(first) + self.read(second)), "out.png")
        self.assert_near(self.load("out.png"), self.load("a.jpg"), 1)

    def test_a_header_on_one_line(self):
        self.put("in.ppm", b"P6 64 48 255\n" + scene().astype("u1").tobytes())
        self.assert_near(self.seen("in.ppm")[0], scene())

    def test_padding_in_a_tga_is_not_alpha(self):
        data = self.read(self.save("in.tga", np.dstack([scene(), np.zeros((48, 64))])))
        self.put("in.tga", data[:17] + bytes([data[17] & 0xF0]) + data[18:])
        self.assert_near(self.shown("in.tga"), as_rgba(scene() / 255), 1e-9)

    def test_a_pipe(self):
        tifffile.imwrite(self.folder / "in.tif", noise(200, 300).astype("u1"), tile=(16, 16))
        process = self.start(*IDENTITY, "-", "out.png", stdin=subprocess.PIPE)
        process.stdin.buffer.write(self.read("in.tif"))
        self.finish(process, 0)
        self.assert_near(self.load("out.png"), noise(200, 300))

    def test_floats_keep_their_precision_and_a_note_tells_of_clamping(self):
        pixels = np.float32([[1e-6, 0.18, 4, -1]]).repeat(2, axis=0)
        tifffile.imwrite(self.folder / "in.tif", pixels)
        self.assertIn("in.tif: values outside 0 to 1 are clamped", self.copy("in.tif", "a.exr"))
        self.assertEqual(self.copy("a.exr", "b.pfm") + self.copy("b.pfm", "c.tif"), "")
        np.testing.assert_allclose(tifffile.imread(self.folder / "c.tif"), pixels.clip(0, 1), 1e-6)

    def test_ten_bits_stay_ten_bits(self):
        pixels = noise(16, 24, 3, 1023).astype("<u2")
        self.ffmpeg("-f rawvideo -s 24x16 -pix_fmt gbrp10le -i - in.dpx", pixels.tobytes())
        self.assertEqual(self.copy("in.dpx", "out.dpx"), "")
        self.assert_fields(self.video("out.dpx"), pix_fmt="gbrp10le")
        self.assert_near(self.decode("out.dpx", "gbrp10le"), pixels.ravel())

    def test_libvips_is_loaded_only_for_its_formats(self):
        def loaded(*files):
            said = self.copy(*files, env={**os.environ, "LD_DEBUG": "files"})
            return [name for name in ("libvips", "libavcodec") if name in said]

        self.assertEqual(loaded(self.save("a.png", scene()), "b.pfm"), [])
        self.assertEqual(loaded(self.save("a.jpg", scene()), "b.tif"), ["libvips"])
        self.assertEqual(loaded("a.png", "b.mp4"), ["libavcodec"])


def exr_attribute(name, kind, value):
    return f"{name}\0{kind}\0".encode() + struct.pack("<I", len(value)) + value


class Film(StillTest):
    def exr(self, name, channels, start=(0, 0), display=None, more=b""):
        """Uncompressed, with each channel in its array's type."""
        height, width = next(iter(channels.values())).shape
        data = (*start, start[0] + width - 1, start[1] + height - 1)
        names = sorted(channels)
        listed = b"".join(
            f"{key}\0".encode() + struct.pack("<4I", channels[key].itemsize // 2, 0, 1, 1) for key in names
        )
        header = b"v/1\1\2\0\0\0" + more
        for attribute in [
            ("channels", "chlist", listed + b"\0"),
            ("compression", "compression", b"\0"),
            ("dataWindow", "box2i", struct.pack("<4i", *data)),
            ("displayWindow", "box2i", struct.pack("<4i", *(display or data))),
            ("lineOrder", "lineOrder", b"\0"),
            ("pixelAspectRatio", "float", struct.pack("<f", 1)),
            ("screenWindowCenter", "v2f", bytes(8)),
            ("screenWindowWidth", "float", struct.pack("<f", 1)),
        ]:
            header += exr_attribute(*attribute)
        rows = [b"".join(channels[key][y].tobytes() for key in names) for y in range(height)]
        first = len(header) + 1 + 8 * height
        table = struct.pack(f"<{height}Q", *(first + y * (8 + len(rows[0])) for y in range(height)))
        blocks = [struct.pack("<iI", start[1] + y, len(row)) + row for y, row in enumerate(rows)]
        return self.put(name, header + b"\0" + table + b"".join(blocks))

    def planes(self, pixels, prefix="", kind="f2"):
        return {prefix + key: pixels[..., k].astype(kind) for k, key in enumerate("RGBA"[: pixels.shape[2]])}

    def openexr_writes(self, name, pixels, *settings):
        os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
        cv2.imwrite(str(self.folder / name), pixels[..., [2, 1, 0, 3]].astype("f4"), settings)
        return name

    def test_every_compression_of_exr_whole_and_cut_short(self):
        pixels = picture(99, 131, 4)
        light = np.dstack([pixels[..., :3] * pixels[..., 3:], pixels[..., 3]])
        for method, kind in itertools.product(
            range(10), (cv2.IMWRITE_EXR_TYPE_HALF, cv2.IMWRITE_EXR_TYPE_FLOAT)
        ):
            with self.subTest(method=method, kind=kind):
                self.openexr_writes(
                    "in.exr", light, cv2.IMWRITE_EXR_COMPRESSION, method, cv2.IMWRITE_EXR_TYPE, kind
                )
                self.assert_near(self.shown("in.exr"), pixels, 0.03 if method > 5 else 2e-3)
                self.put("in.exr", self.read("in.exr")[:-99])
                self.refused("in.exr", "out.png", saying="in.exr: damaged or cut short")

    def test_the_display_window_is_the_picture(self):
        pixels = picture(20, 30, 3)
        inside = np.pad(pixels, ((2, 3), (4, 1), (0, 0)))
        for left, top in (0, 0), (10, 7), (-9, -4):
            with self.subTest(left=left, top=top):
                self.exr("in.exr", self.planes(pixels), (left + 4, top + 2), (left, top, left + 34, top + 24))
                self.assert_near(self.shown("in.exr"), as_rgba(inside), 5e-4)
                self.exr("in.exr", self.planes(pixels), (left - 4, top - 2), (left, top, left + 19, top + 9))
                self.assertIn("outside its display window", self.copy("in.exr", "out.pam"))
                self.assert_near(self.pam("out.pam"), as_rgba(pixels[2:12, 4:24]), 5e-4)

    def test_the_layers_of_a_render(self):
        pixels = picture(20, 30, 3)
        colour, depth = self.planes(pixels), {"Z": np.full((20, 30), 9, "f4")}
        layers = self.planes(1 - pixels, "View.AO.") | self.planes(pixels, "View.Combined.", "f4")
        for channels, expected, note in [
            (colour | depth | self.planes(1 - pixels, "diffuse."), pixels, "4 further channels"),
            (layers, pixels, "only View.Combined is read"),
            ({"Y": colour["G"]} | depth, pixels[..., 1:2], "1 further channel"),
            (colour | {"A": np.ones((20, 30), "f4")}, pixels, "read as 16-bit floats"),
        ]:
            with self.subTest(note):
                self.exr("in1.exr", channels), self.exr("in2.exr", channels)
                self.assertEqual(self.copy("in%d.exr", "out%d.pam").count(note), 1)
                self.assert_near(self.pam("out2.pam"), as_rgba(expected), 5e-4)
        self.refused(self.exr("a.exr", depth), "a.png", saying="no channels of colour")
        self.refused(
            self.exr("a.exr", layers, (5, 5)), "a.png", saying="a layer (View.Combined) cannot be read"
        )

    def test_a_repeated_frame_is_multiplied_by_alpha_once(self):
        self.ffmpeg("-f lavfi -i color=0xC08040@0.5:s=64x48:r=25:d=0.2,format=bgra -c:v ffv1 in.mkv")
        self.copy("in.mkv", "once%d.exr")
        self.copy("in.mkv", "twice%d.exr", "--fps", "50")
        once, twice = (
            [self.shown(path.name) for path in self.folder.glob(f"{n}*")] for n in ("once", "twice")
        )
        self.assertEqual(len(twice), 2 * len(once))
        for pixels in twice:
            self.assert_near(pixels, once[0])

    def test_an_exr_on_a_pipe(self):
        data = self.read(self.exr("in.exr", self.planes(picture(20, 30, 3))))
        for count, status in (1, 0), (2, 1):
            process = self.start(*IDENTITY, "-", "out.pam", stdin=subprocess.PIPE)
            process.stdin.buffer.write(data * count)
            self.assertEqual("only one EXR" in self.finish(process, status)[1], count > 1)
        self.assert_near(self.pam("out.pam"), as_rgba(picture(20, 30, 3)), 5e-4)

    def test_the_attributes_of_an_exr(self):
        aces = struct.pack("<8f", 0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767)
        more = exr_attribute("chromaticities", "chromaticities", aces) + exr_attribute(
            "owner", "string", b"Me"
        )
        pixels = picture(40, 30, 3)
        self.assertEqual(self.copy(self.exr("in.exr", self.planes(pixels), more=more), "out.exr"), "")
        self.assertIn(more, self.read("out.exr"))
        self.assertNotIn(b"framesPerSecond", self.read("out.exr"))
        os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
        self.assert_near(
            cv2.imread(str(self.folder / "out.exr"), cv2.IMREAD_UNCHANGED)[..., ::-1], pixels, 5e-4
        )
        for name in "out.tif", "out.mkv":
            self.assertIn("metadata is dropped: EXR attributes", self.copy("in.exr", name))
        self.copy("--strip", "in.exr", "out.exr")
        self.assertNotIn(b"owner", self.read("out.exr"))

    def test_every_orientation_of_dpx(self):
        for code, orientation in enumerate([1, 2, 4, 3, 5, 6, 8, 7]):
            with self.subTest(code):
                self.tool(
                    "convert", self.save("in.png", stored(scene(), orientation)), "-endian", "MSB", "in.dpx"
                )
                data = self.read("in.dpx")
                self.put("in.dpx", data[:768] + struct.pack(">H", code) + data[770:])
                self.assert_near(self.seen("in.dpx")[0], scene())

    def test_the_header_of_a_dpx(self):
        fields = {
            "television.time.code": "01:02:03:04",
            "film.slate": "Take 3",
            "film.frame_position": "1001",
        }
        defines = [word for key, value in fields.items() for word in ("-define", f"dpx:{key}={value}")]
        shown = " ".join(f"%[dpx:{key}]" for key in [*fields, "image.element[0].transfer-characteristic"])
        for order, bits in itertools.product(("MSB", "LSB"), ("8", "10")):
            with self.subTest(order, bits=bits):
                options = "-set", "colorspace", "Log", "-endian", order, "-depth", bits
                self.tool("convert", self.save("in.png", scene()), *defines, *options, "in.dpx")
                self.assertEqual(self.copy("in.dpx", "out.dpx"), "")
                said = self.tool("identify", "-format", shown, "out.dpx").decode()
                self.assertEqual(said, "01:02:03:04 Take 3 1001 PrintingDensity")
                self.assert_near(self.decode("out.dpx"), self.decode("in.dpx"))
        self.assertIn("metadata is dropped: DPX header", self.copy("in.dpx", "out.tif"))


class Pages(StillTest):
    def setUp(self):
        super().setUp()
        self.pages = [noise(8, 9), noise(12, 7), noise(5, 5, 1).repeat(3, axis=2)]
        with tifffile.TiffWriter(self.folder / "in.tif") as file:
            for page in self.pages:
                file.write(page.astype("u1"), photometric="rgb")
                file.write(page[::2, ::2].astype("u1"), photometric="rgb", subfiletype=1)

    def test_pages_are_a_sequence_and_thumbnails_are_not(self):
        self.assertEqual(self.copy("in.tif", "%d.png"), "")
        self.assertEqual(self.listing(), ["1.png", "2.png", "3.png", "in.tif"])
        for k, page in enumerate(self.pages):
            self.assert_near(self.load(f"{k + 1}.png"), page)

    def test_a_tiff_takes_them_all(self):
        self.assertEqual(self.copy("in.tif", "out.tif") + self.copy("in.tif", "out/"), "")
        for name in "out.tif", "out/in.tif":
            with tifffile.TiffFile(self.folder / name) as file:
                for page, expected in zip(file.pages, self.pages, strict=True):
                    self.assert_near(page.asarray(), expected)

    def test_any_other_image_takes_one_with_a_note(self):
        self.assertIn("only the first page of in.tif", self.copy("in.tif", "out.png"))
        self.assert_near(self.load("out.png"), self.pages[0])
        self.assertEqual(self.copy("--frames", "1:2", "in.tif", "out.png"), "")
        self.assert_near(self.load("out.png"), self.pages[1])
        self.assertIn("in.tif: only its first picture", self.copy("*.tif", "%d.png"))

    def test_a_long_stack(self):
        stack = noise(300, 6, 5, 65535).astype("u2")
        tifffile.imwrite(self.folder / "in.tif", stack, photometric="minisblack")
        self.copy("in.tif", "out.tif")
        with tifffile.TiffFile(self.folder / "out.tif") as file:
            self.assert_near([page.asarray() for page in file.pages], stack)

    def test_lost_pages_are_a_shortfall(self):
        with tifffile.TiffFile(self.folder / "in.tif") as file:
            end = file.pages[4].offset
        self.put("in.tif", self.read("in.tif")[:end])
        self.assertIn("further pages cannot be read", self.copy("in.tif", "%d.png", status=1))
        self.assert_near(self.load("2.png"), self.pages[1])


class Metadata(StillTest):
    def photo(self, dpi=(300, 150)):
        exif = turning(6)
        exif[COPYRIGHT] = "Example"
        exif[EXIF_IFD] = {TAKEN: "2020:01:02 03:04:05"}
        exif[GPS_IFD] = {1: "N", 2: (52.0, 30.0, 1.5)}
        data = self.read(self.save("in.jpg", scene(), exif=exif, icc_profile=PROFILE, dpi=dpi))
        xmp = b"http://ns.adobe.com/xap/1.0/\0" + XMP
        return self.put("in.jpg", data[:20] + b"\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp + data[20:])

    def test_it_passes_through_every_format_that_holds_it(self):
        self.photo()
        for ending in "jpg", "png", "tif", "webp", "avif", "heic":
            with self.subTest(ending):
                self.assertEqual(self.copy("in.jpg", f"a.{ending}") + self.copy(f"a.{ending}", "b.png"), "")
                self.assertIn(XMP.replace(b'"6"', b'"1"'), self.read("b.png"))
                for name in ["b.png"] + [f"a.{ending}"] * (ending not in ("avif", "heic")):
                    image = self.open(name)
                    exif = image.getexif()
                    self.assertEqual((image.size, exif.get(ORIENTATION, 1)), ((48, 64), 1))
                    self.assertEqual(exif[COPYRIGHT], "Example")
                    self.assertEqual(exif.get_ifd(EXIF_IFD)[TAKEN], "2020:01:02 03:04:05")
                    self.assertEqual(exif.get_ifd(GPS_IFD)[2], (52, 30, 1.5))
                    self.assertEqual(image.info["icc_profile"], PROFILE)
                    self.assert_near(
                        np.float64(image.info.get("dpi") or (exif[282], exif[283])), (150, 300), 0.1
                    )

    def test_strip(self):
        self.photo((300, 300))
        for ending in "jpg", "png", "tif", "webp", "avif", "heic", "bmp":
            with self.subTest(ending):
                self.assertEqual(self.copy("--strip", "in.jpg", f"out.{ending}"), "")
                for trace in b"Example", b"kept", b"acsp", b"iCCP", b"pHYs", b"Exif":
                    self.assertNotIn(trace, self.read(f"out.{ending}"))

    def test_what_cannot_be_held_is_named_once(self):
        self.put("in2.jpg", self.read(self.photo()))
        said = self.copy("in*.jpg", "%d.ppm")
        self.assertEqual(said.count("metadata is dropped: EXIF, XMP, resolution"), 1)
        self.assertIn("metadata is dropped: EXIF, XMP", self.copy("in.jpg", "out.mp4"))

    def test_a_thumbnail_does_not_give_away_the_original(self):
        thumbnail = io.BytesIO()
        Image.fromarray(noise(8, 8).astype("u1")).save(thumbnail, "JPEG")
        entry = struct.Struct("<HHII").pack
        first = b"\1\0" + entry(COPYRIGHT, 2, 3, 0x654D) + struct.pack("<I", 26)
        second = b"\2\0" + entry(0x201, 4, 1, 56) + entry(0x202, 4, 1, thumbnail.tell()) + bytes(4)
        self.save("in.jpg", scene(), exif=b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail.getvalue())
        for name in "out.jpg", "out.png":
            self.copy("in.jpg", name)
            self.assertEqual(self.open(name).getexif()[COPYRIGHT], "Me")
            self.assertNotIn(thumbnail.getvalue()[-40:], self.read(name))

    def test_the_text_of_a_png(self):
        text = PngImagePlugin.PngInfo()
        text.add_text("Author", "Zoë", zip=True)
        text.add_itxt("Title", "海")
        self.copy(self.save("in.png", scene(), pnginfo=text), "out.png")
        self.assertEqual(self.open("out.png").text, {"Author": "Zoë", "Title": "海"})
        self.assertIn("metadata is dropped: text", self.copy("in.png", "out.jpg"))

    def test_a_scripts_colours_replace_the_chunks_of_a_png(self):
        hdr = chunk(b"cICP", bytes([9, 16, 0, 1])), chunk(b"cLLI", bytes(8))
        self.put("in.png", png(1, 1, 8, 2, [bytes(3)], *hdr))
        for labels, wanted in (
            ("x.transfer = srgb; x.primaries = bt709;", []),
            ("x.transfer = hlg;", [chunk(b"cICP", bytes([9, 18, 0, 1])), hdr[1]]),
        ):
            with self.subTest(labels):
                self.vpi(self.write("s.vp", f"x > main > x {{ {labels} }}"), "in.png", "out.png")
                written = self.read("out.png")
                self.assertEqual(written.count(b"cICP") + written.count(b"cLLI"), len(wanted))
                for each in wanted:
                    self.assertIn(each, written)

    def test_the_resolution_of_a_bmp(self):
        self.copy(self.save("in.bmp", scene(), dpi=(200, 200)), "out.bmp")
        self.assert_near(self.open("out.bmp").info["dpi"], (200, 200), 0.1)

    def test_the_profile_of_a_bmp(self):
        self.tool("convert", self.save("in.png", scene(), icc_profile=PROFILE), "in.bmp")
        self.copy("in.bmp", "out.png")
        self.assertEqual(self.open("out.png").info["icc_profile"], PROFILE)

    def test_grey_stays_one_channel_until_it_gains_colour(self):
        self.save("in.jpg", scene()[..., 0])
        for name in "out.jpg", "out.png", "out.tif", "out.tga", "out.bmp":
            self.copy("in.jpg", name)
            self.assertEqual(self.open(name).mode, "L", name)
        self.vpi("-e", "p.R = 200", "in.jpg", "out.jpg")
        self.assertEqual(self.open("out.jpg").mode, "RGB")

    def test_a_folder_names_only_real_losses(self):
        (self.folder / "in").mkdir()
        self.save("in/a.jpg", scene())
        self.put("in/b.png", deep_png(noise(4, 4, 4, 65535)))
        tifffile.imwrite(self.folder / "in/c.tif", np.full((4, 4), 1e-6, "f4"))
        self.assertEqual(self.copy("in", "out/"), "")
        self.assert_near(self.decode("out/b.png", "rgba64le"), noise(4, 4, 4, 65535).ravel())
        self.assertIn("transparency is dropped", self.vpi("-e", "p.A = 9", "in", "out/")[1])


class Options(StillTest):
    def test_quality(self):
        self.save("in.png", noise(64, 64))
        for ending in "jpg", "webp", "avif", "heic", "jxl":
            self.copy("in.png", f"usual.{ending}")
            self.copy("--encoder", "quality=20", "in.png", f"poor.{ending}")
            self.assertLess(len(self.read(f"poor.{ending}")), len(self.read(f"usual.{ending}")), ending)
        self.refused("--encoder", "tune=x", "in.png", "out.avif", saying="AVIF has only quality")
        self.refused("--lossless", "in.png", "out.heic", saying="cannot keep exact RGB")
        self.copy("--lossless", "in.png", "out.jxl")
        self.assert_near(self.seen("out.jxl")[0], noise(64, 64))

    def test_the_options_of_ffmpeg_still_apply(self):
        self.copy("--pix-fmt", "yuvj420p", self.save("in.png", scene()), "out.jpg")
        self.assert_fields(self.video("out.jpg"), pix_fmt="yuvj420p")
        self.copy("--encoder", "compression_algo=lzw", "in.png", "out.tif")
        self.assertEqual(self.open("out.tif").info["compression"], "tiff_lzw")
        self.copy("--preset", "photo", "in.png", "out.webp")
        self.assertGreater(psnr(self.load("out.webp"), scene()), 35)

    def test_start_number(self):
        for number in 1001, 1002, 1004:
            self.save(f"v2.{number}.png", np.full((4, 4), number - 1000))
        for start, name, numbers in [
            ("same", "v2.%04d.png", (1001, 1002, 1004)),
            ("same", "v2.*", (1001, 1002, 1004)),
            ("0", "v2.%04d.png", (0, 1, 2)),
        ]:
            (self.folder / (folder := f"out{len(self.listing())}")).mkdir()
            self.copy("--start-number", start, name, f"{folder}/%d.png")
            self.assertEqual([self.load(f"{folder}/{k}.png")[0, 0, 0] for k in numbers], [1, 2, 4])
        self.copy("--start-number", "same", "--frames", "4:5", self.base(), "f%d.png")
        self.assert_near(self.load("f5.png"), self.seen("base.mp4")[4])
        self.refused(
            "--start-number", "0", self.save("g0.png", scene()), "g%d.png", saying="the input g0.png"
        )
        self.save("w2.1002.png", scene())
        self.refused("--start-number", "same", "*.1002.png", "h%d.png", saying="a rising number in each name")
        self.assertIn("or 'same'", self.copy("--start-number", "-1", "g0.png", "h%d.png", status=2))


class Animations(StillTest):
    def animate(self, name, mode="RGB", **settings):
        first, *rest = (Image.new(mode, (32, 24), colour) for colour in COLOURS)
        first.save(self.folder / name, save_all=True, append_images=rest, lossless=True, **settings)
        return name

    def delays(self, name):
        image, found = self.open(name), []
        for k in range(image.n_frames):
            image.seek(k)
            image.load()
            found.append(image.info["duration"])
        return found

    def test_delays_pass_between_all_three(self):
        for source, target in itertools.product(("gif", "png", "webp"), repeat=2):
            with self.subTest(source=source, target=target):
                name = self.animate(f"in.{source}", duration=[100, 200, 1500], loop=0)
                self.assertEqual(self.copy(name, f"out.{target}"), "")
                self.assertEqual(self.delays(f"out.{target}"), [100, 200, 1500])
                self.assertEqual(self.open(f"out.{target}").info["loop"], 0)
                self.assert_near(self.seen(f"out.{target}")[:, 9, 9], np.eye(3) * 255, 3)

    def test_the_number_of_plays(self):
        """A GIF counts repeats, and the others plays."""
        for repeats, plays in ({}, 1), ({"loop": 2}, 3):
            for name in (
                self.animate("in.gif", **repeats),
                *(self.animate(f"in.{e}", loop=plays, duration=90) for e in ("png", "webp")),
            ):
                for target, loop in {"gif": repeats.get("loop"), "apng": plays, "webp": plays}.items():
                    self.copy(name, f"out.{target}")
                    self.assertEqual(self.open(f"out.{target}").info.get("loop"), loop, (name, target))

    def test_only_real_transparency_is_alpha(self):
        for ending in "gif", "webp":
            self.assertEqual(self.copy(self.animate(f"in.{ending}", duration=100), "out.mp4"), "")
            self.assertEqual(self.times("out.mp4"), [0, 0.1, 0.2])
            frames = [Image.new("RGBA", (32, 24), colour) for colour in COLOURS]
            frames[2].paste((0, 0, 0, 0), (0, 0, 8, 8))
            for k, frame in enumerate(frames):
                frame.save(self.folder / f"f{k}.png")
            self.copy("f%d.png", f"clear.{ending}")
            self.assertEqual(list(self.seen(f"clear.{ending}", mode="RGBA")[:, 0, 0, 3]), [255, 255, 0])
        self.assertEqual(self.copy(self.save("one.gif", scene()), "out.jpg"), "")

    def test_an_animated_avif_says_that_its_alpha_is_lost(self):
        frame = self.plain_png(picture(16, 16, 4), 8)
        self.tool("avifenc", "--speed", "10", frame, frame, "in.avif")
        self.assertIn("alpha is not read", self.copy("in.avif", "%d.png"))
        self.ffmpeg(f"-loop 1 -i {frame} -frames 2 -pix_fmt yuv420p in.avif")
        self.assertEqual(self.copy("in.avif", "%d.png"), "")

    def test_part_of_an_animated_webp(self):
        self.assert_near(
            self.seen("--frames", "2:", self.animate("in.webp", duration=50))[:, 0, 0], [(0, 0, 255)]
        )
