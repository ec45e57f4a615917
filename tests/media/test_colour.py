"""What a script sees of a video's colour and geometry, and what a viewer sees afterwards."""

import os
import struct

import numpy as np
from PIL import Image, ImageOps

from tests.media.harness import H264, VIDEO, MediaTest, noise, psnr, scene


def tagging(matrix, primaries, transfer):
    """The end of a filter graph, and options. Newer FFmpeg heeds the first, and older the second."""
    tags = {"colorspace": matrix, "color_primaries": primaries, "color_trc": transfer}
    options = " ".join(f"-{name} {value}" for name, value in tags.items())
    return f"setparams={':'.join(f'{name}={value}' for name, value in tags.items())} {options}"


class Orientation(MediaTest):
    def turned(self, data, a, b, c, d):
        """Sets the display matrix of an MP4's first track."""
        at = data.index(b"tkhd") + 44
        matrix = struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
        return self.put("turned.mp4", data[:at] + matrix + data[at + 36 :])

    def test_every_display_matrix(self):
        self.ffmpeg(f"-i {self.save('a.png', scene())} {H264} plain.mp4")
        plain = self.seen("plain.mp4")[0]
        swapped = plain.transpose(1, 0, 2)
        for matrix, expected in {
            (-1, 0, 0, 1): plain[:, ::-1],
            (1, 0, 0, -1): plain[::-1],
            (-1, 0, 0, -1): plain[::-1, ::-1],
            (0, 1, 1, 0): swapped,
            (0, 1, -1, 0): swapped[:, ::-1],
            (0, -1, 1, 0): swapped[::-1],
            (0, -1, -1, 0): swapped[::-1, ::-1],
        }.items():
            with self.subTest(matrix):
                self.assert_near(self.seen(self.turned(self.read("plain.mp4"), *matrix))[0], expected)

    def test_a_turned_clip_comes_out_upright_with_no_tag(self):
        self.ffmpeg(f"-i {self.save('a.png', scene())} -vf setsar=4/3 {H264} plain.mp4")
        self.copy(self.turned(self.read("plain.mp4"), 0, 1, -1, 0), "out.mp4")
        self.assert_fields(
            self.video("out.mp4"), width=48, height=64, sample_aspect_ratio="3:4", side_data_list=None
        )
        self.assertGreater(psnr(self.decode("out.mp4"), self.decode("turned.mp4")), 33)

    def test_exif_orientation(self):
        for name, codes in {"a.jpg": range(1, 9), "a.png": (2, 6), "a.webp": (8,)}.items():
            for code in codes:
                with self.subTest(name=name, code=code):
                    exif = Image.Exif()
                    exif[0x112] = code
                    self.copy(self.save(name, scene(47, 65), exif=exif, quality=98), "out.png")
                    with Image.open(self.folder / name) as image:
                        expected = np.asarray(ImageOps.exif_transpose(image))
                    self.assert_near(self.load("out.png"), expected, 8)
                    self.assertNotIn(b"eXIf", self.read("out.png"))


class Colour(MediaTest):
    def green(self, name, size, matrix, tags=""):
        source = (
            f"color=0x20C040:s={size}:r=10:d=0.1,format=rgb24,scale=out_color_matrix={matrix},format=yuv420p"
        )
        self.ffmpeg(f"-f lavfi -i {source},{tags or 'setparams=colorspace=unknown'} {H264} -qp 0 {name}")
        return name

    def test_a_tagged_matrix_is_used_and_kept(self):
        for matrix, tag in {"bt709": "bt709", "bt601": "smpte170m", "bt2020": "bt2020nc"}.items():
            with self.subTest(matrix):
                tags = tagging(tag, "bt709", "bt709")
                self.assert_near(
                    self.seen(self.green("in.mp4", "64x48", matrix, tags))[0, 9, 9], (32, 192, 64), 2
                )
                self.copy("in.mp4", "out.mp4")
                self.assert_fields(
                    self.video("out.mp4"), color_space=tag, color_primaries="bt709", color_transfer="bt709"
                )
                self.assert_near(self.decode("out.mp4", "yuv420p"), self.decode("in.mp4", "yuv420p"), 1)

    def test_untagged_video_goes_by_its_height(self):
        for size, matrix in {"16x718": "bt601", "16x720": "bt709"}.items():
            self.assert_near(self.seen(self.green("in.mp4", size, matrix))[0, 9, 9], (32, 192, 64), 2)
        self.copy("in.mp4", "out.mp4")
        self.assert_near(self.decode("out.mp4"), self.decode("in.mp4"), 2)

    def test_images_become_tagged_video(self):
        for height, tag in {48: "smpte170m", 720: "bt709"}.items():
            self.copy(self.save("a.png", np.full((height, 16, 3), (32, 192, 64))), "out.mp4")
            self.assert_fields(self.video("out.mp4"), color_space=tag, color_range="tv", pix_fmt="yuv420p")
            self.assert_near(self.decode("out.mp4")[:3], (32, 192, 64), 2)

    def test_full_range(self):
        ramp = bytes(range(256)) * 16 + bytes([128]) * 8192
        self.ffmpeg(
            "-f rawvideo -s 256x16 -pix_fmt yuv444p -color_range pc -i - -color_range pc -c:v ffv1 in.mkv",
            ramp,
        )
        self.assert_near(self.seen("in.mkv")[0, 0], np.arange(256).repeat(3).reshape(256, 3))
        self.copy("in.mkv", "out.mp4")
        self.assert_fields(self.video("out.mp4"), color_range="pc")
        self.assert_near(self.decode("out.mp4"), self.decode("in.mkv"), 3)

    def test_ten_bits_and_hdr_metadata_are_kept(self):
        display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
        source = "color=s=1024x64:r=10:d=0.2,format=yuv420p10le,geq='clip(X,64,940)':512:512"
        tags = tagging("bt2020nc", "bt2020", "smpte2084")
        x265 = f"log-level=none:lossless=1:master-display={display}:max-cll=1000,400"
        self.ffmpeg(f'-f lavfi -i "{source}",{tags} -c:v libx265 -x265-params {x265} in.mp4')
        for name, options in {
            "out.mp4": ("--encoder", "qp=0"),
            "out.mkv": ("--codec", "ffv1"),
            "hevc.mp4": ("--codec", "hevc"),
        }.items():
            with self.subTest(name):
                # x265 does not free its own settings.
                env = {**os.environ, "LSAN_OPTIONS": f"detect_leaks={int(name != 'hevc.mp4')}"}
                self.assertEqual(self.copy(*options, "in.mp4", name, env=env), "")
                found = self.probe(name, "-show_frames")
                stream = found["streams"][0]
                self.assert_fields(
                    stream,
                    pix_fmt="yuv420p10le",
                    color_transfer="smpte2084",
                    color_primaries="bt2020",
                    color_space="bt2020nc",
                )
                side = {key: value for data in stream["side_data_list"] for key, value in data.items()}
                self.assert_fields(side, max_content=1000, max_average=400)
                self.assertAlmostEqual(np.divide(*map(int, side["red_x"].split("/"))), 0.68)
                self.assert_near(
                    self.decode(name, "yuv420p10le"),
                    self.decode("in.mp4", "yuv420p10le"),
                    0 if "out" in name else 12,
                )
        self.assertIn(b"cll=1000,400", self.read("out.mp4"), "x264 lists what it put in the bitstream")
        self.copy("--frames", "0:1", "in.mp4", "out.png")
        self.assertIn(b"cICP\x09\x10\x00\x01", self.read("out.png"))

    def test_a_round_trip_keeps_the_samples(self):
        self.save("a.png", scene(50, 70) + noise(50, 70, most=20))
        for pix_fmt in "yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv422p10le", "yuv444p10le":
            with self.subTest(pix_fmt):
                self.ffmpeg(f"-i a.png -pix_fmt {pix_fmt} -strict -1 in.y4m")
                self.copy("in.y4m", "out.y4m")
                before, after = (self.read(name).split(b"FRAME\n", 1)[1] for name in ("in.y4m", "out.y4m"))
                self.assert_near(list(after), list(before), 0 if "10" in pix_fmt else 1)

    def test_rare_formats_go_through_swscale(self):
        self.save("a.png", scene())
        for pix_fmt in "yuv411p", "nv12", "yuyv422", "gbrp", "bgr0", "gray", "pal8":
            with self.subTest(pix_fmt):
                self.ffmpeg(f"-i a.png -pix_fmt {pix_fmt} -c:v rawvideo in.nut")
                self.assertGreater(psnr(self.seen("in.nut").ravel(), self.decode("in.nut")), 34)

    def test_alpha_in_webm(self):
        self.ffmpeg("-f lavfi -i color=red@0.5:s=64x48:r=10:d=0.3,format=yuva420p -c:v libvpx-vp9 in.webm")
        self.assert_near(self.seen("in.webm", mode="RGBA")[..., 3], np.full((3, 48, 64), 127.5), 0.5)
        for name in "out.webm", "out.mov", "out.mkv":
            self.copy("in.webm", name)
            pixels = self.decode(name, "rgba", "-c:v libvpx-vp9" if "webm" in name else "")
            self.assert_near(pixels[:4], (254, 0, 0, 127), 3)
        self.assertIn("transparency is dropped", self.copy("in.webm", "out.mp4"))


class Geometry(MediaTest):
    def test_odd_sizes_are_padded_only_where_players_need_it(self):
        self.save("a.png", scene(49, 65))
        self.ffmpeg("-i a.png -c:v ffv1 -sws_flags full_chroma_inp -pix_fmt yuv420p odd.mkv")
        self.assertIn("65x49 is padded to 66x50", self.copy("--crf", "1", "odd.mkv", "out.mp4"))
        self.assert_fields(self.video("out.mp4"), width=66, height=50, pix_fmt="yuv420p", profile="High")
        expected = np.pad(scene(49, 65), ((0, 1), (0, 1), (0, 0)), "edge")
        self.assert_near(self.decode("out.mp4").reshape(50, 66, 3), expected, 20)
        self.assertEqual(self.copy("odd.mkv", "out.webm"), "")
        self.assert_fields(self.video("out.webm"), width=65, height=49)

    def test_one_pixel(self):
        for name in "out.mp4", "out.webm", "out.gif", "out.jpg", "out.y4m":
            self.copy(self.save("a.png", np.full((1, 1, 3), 90)), name)
            self.assert_near(self.decode(name)[:3], (90, 90, 90), 3)

    def test_pixels_that_are_not_square(self):
        self.ffmpeg(f"{VIDEO} -vf setsar=32/27 {H264} in.mp4")
        for name in "out.mp4", "out.mkv", "out.y4m":
            self.copy("in.mp4", name)
            self.assert_fields(self.video(name), sample_aspect_ratio="32:27")

    def test_interlacing_is_kept(self):
        self.ffmpeg(f"{VIDEO} -vf setfield=tff {H264} -flags +ildct in.mp4")
        self.copy("in.mp4", "out.mp4")
        self.assert_fields(
            self.probe("out.mp4", "-show_frames")["frames"][0], interlaced_frame=1, top_field_first=1
        )

    def test_the_size_changes_midway(self):
        self.ffmpeg(f"{VIDEO} {H264} a.ts")
        self.ffmpeg(f"-f lavfi -i color=blue:s=96x64:r=10:d=1 {H264} -output_ts_offset 1.2 b.ts")
        self.assertIn(
            "changes to 96x64 at frame 10",
            self.copy(self.put("in.ts", self.read("a.ts") + self.read("b.ts")), "out.mp4"),
        )
        self.assert_near(self.decode("out.mp4").reshape(20, 48, 64, 3)[19, 47, 63], (0, 0, 255), 5)
