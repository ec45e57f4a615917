"""Pictures are converted to what each kind of file can say, and whatever is lost is named."""

import numpy as np

from tests.media.harness import H264, IDENTITY, SOUND, VIDEO, MediaTest, lasting, psnr, scene
from tests.media.test_colour import tagging

GREEN = (32, 192, 64)
RED, BLUE = (254, 0, 0), (0, 0, 255)
HDR = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"


class FormatTest(MediaTest):
    def green(self, name, matrix="bt709", full=False, size="64x64"):
        scale = (
            f"scale=out_color_matrix={matrix.removesuffix('nc').removesuffix('c')}:out_range={int(full) + 1}"
        )
        wide = "2020" in matrix
        tags = tagging(matrix, "bt2020" if wide else "bt709", "smpte2084" if wide else "bt709")
        source = f"color=0x20C040:s={size}:r=25:d=0.08,format=rgb24,{scale},format=yuv420p,{tags}"
        self.ffmpeg(f"-f lavfi -i {source} -color_range {int(full) + 1} -c:v libx264 -qp 0 {name}")
        return name

    def pipe(self, first, second):
        """Two runs of vpi, joined by a pipe. Returns what both said."""
        source = self.start(*IDENTITY, *first, "-")
        said = self.copy("-", *second, stdin=source.stdout)
        return self.finish(source, 0)[1] + said


class Colours(FormatTest):
    def test_every_output_shows_the_same_colour(self):
        outputs = [(f"out.{ending}",) for ending in ("mp4", "webm", "avi", "y4m", "mxf", "nut")]
        outputs += [("--codec", codec, "out.mov") for codec in ("prores", "mpeg4", "mjpeg")]
        outputs += [("--codec", "libvpx", "out.webm"), ("--codec", "mpeg2video", "out.mkv")]
        outputs += [("--codec", "ffv1", "out.avi"), ("--codec", "rawvideo", "out.nut")]
        for matrix, full in ("bt709", False), ("bt2020nc", True):
            self.green("in.mp4", matrix, full)
            for arguments in outputs:
                with self.subTest(matrix=matrix, arguments=arguments):
                    self.copy("in.mp4", *arguments)
                    self.assert_near(self.decode(arguments[-1])[:3], GREEN, 3)

    def test_dnxhr_is_always_bt709(self):
        self.copy("--codec", "dnxhd", self.green("in.mp4", "smpte170m", size="256x128"), "out.mxf")
        self.assert_fields(self.video("out.mxf"), profile="DNXHR HQ", color_space="bt709")
        self.assert_near(self.decode("out.mxf")[:3], GREEN, 3)

    def test_what_cannot_be_said_is_named(self):
        self.green("in.mp4", "bt2020nc")
        said = self.copy("in.mp4", "out.y4m")
        self.assertIn("the matrix is converted from bt2020nc", said)
        self.assertIn("the transfer (smpte2084) and the primaries (bt2020) are dropped", said)
        self.assertEqual(self.copy(self.green("in.mp4"), "out.avi"), "")

    def test_options_convert_as_well_as_label(self):
        self.green("in.mp4", "smpte170m")
        for option, fields in {
            "colorspace=bt709": {"color_space": "bt709", "color_range": "tv"},
            "color_range=pc": {"color_space": "smpte170m", "color_range": "pc"},
            "x264-params=colormatrix=bt2020nc:fullrange=on": {"color_space": "bt2020nc", "color_range": "pc"},
        }.items():
            with self.subTest(option):
                self.assertEqual(self.copy("--encoder", option, "in.mp4", "out.mp4"), "")
                self.assert_fields(self.video("out.mp4"), **fields)
                self.assert_near(self.decode("out.mp4")[:3], GREEN, 3)
        said = self.copy("--codec", "libvpx", "--encoder", "colorspace=bt709", "in.mp4", "out.webm")
        self.assertIn("vp8 cannot have bt709", said)
        self.assert_near(self.decode("out.webm")[:3], GREEN, 3)
        self.assertIn("cannot say", self.copy("--encoder", "colorspace=bt709", "in.mp4", "out.y4m"))
        self.refused(
            "--encoder", "colorspace=ycgco", "in.mp4", "new.mp4", saying="cannot convert to the matrix"
        )

    def test_an_sdr_transfer_drops_hdr_metadata(self):
        source = f"color=s=64x64:d=0.08,{tagging('bt2020nc', 'bt2020', 'smpte2084')}"
        self.ffmpeg(f"-f lavfi -i {source} -c:v libx265 -x265-params log-level=none:{HDR} in.mp4")
        self.copy("in.mp4", "kept.mp4")
        self.assertTrue(b"mdcv" in self.read("kept.mp4") and b"cll=1000" in self.read("kept.mp4"))
        self.copy("--encoder", "color_trc=bt709", "in.mp4", "out.mp4")
        self.assert_fields(self.video("out.mp4"), color_transfer="bt709", side_data_list=None)
        self.assertNotIn(b"cll=1000", self.read("out.mp4"))
        self.assertIn("the HDR metadata is dropped", self.copy("in.mp4", "out.avi"))

    def test_constant_luminance_gets_a_note(self):
        self.assertIn("constant luminance", self.copy(self.green("in.mp4", "bt2020c"), "out.mp4"))
        self.assert_fields(self.video("out.mp4"), color_space="bt2020c")


class Fields(FormatTest):
    def striped(self, tag, chroma_rows, height=32):
        """The top field is red, and the bottom one blue."""
        planes = (81, 41, height, 32), (90, 240, chroma_rows, 16), (240, 110, chroma_rows, 16)
        frame = b"".join(bytes([(top, bottom)[y % 2]]) * w for top, bottom, h, w in planes for y in range(h))
        return self.put("in.y4m", f"YUV4MPEG2 W32 H{height} F25:1 It A1:1 C{tag}\nFRAME\n".encode() + frame)

    def test_chroma_is_read_by_fields(self):
        self.assert_near(self.seen(self.striped("420mpeg2", 16))[0, :, 5], [RED, BLUE] * 16, 2)
        self.copy("in.y4m", "out.y4m")
        self.assert_near(self.decode("out.y4m", "yuv420p"), self.decode("in.y4m", "yuv420p"), 1)
        self.ffmpeg("-i in.y4m -c:v rawvideo -pix_fmt nv12 -field_order tt -allow_raw_vfw 1 in.mkv")
        self.assert_near(self.seen("in.mkv")[0, :, 5], [RED, BLUE] * 16, 3)

    def test_chroma_is_written_by_fields(self):
        self.striped("422", 32)
        for options in (), ("--pix-fmt", "nv12"), ("--pix-fmt", "yuv420p10le"):
            self.assertEqual(self.copy(*options, "--crf", "1", "in.y4m", "out.mp4"), "")
            self.assert_near(self.decode("out.mp4", "yuv420p")[1024:1280:16], [90, 240] * 8, 2)

    def test_interlacing_is_coded_or_noted(self):
        self.striped("422", 32)
        for *options, name in ("--codec", "prores", "out.mov"), ("out.mxf",), ("out.nut",), ("out.avi",):
            with self.subTest(name):
                self.assertEqual(self.copy(*options, "in.y4m", name), "")
                first = self.probe(name, "-show_frames")["frames"][0]
                self.assert_fields(first, interlaced_frame=1, top_field_first=1)
        self.assertIn("interlacing is dropped", self.copy("in.y4m", "out.webm"))
        # As NTSC's 486 lines are, these are no multiple of four.
        self.assertEqual(self.copy("--codec", "prores", self.striped("422", 30, 30), "out.mov"), "")
        self.assertIn("interlacing is dropped", self.copy("in.y4m", "out.mp4"))


class Shape(FormatTest):
    def test_a_turn_inverts_the_pixel_aspect(self):
        self.ffmpeg(f"-f lavfi -i testsrc2=s=96x80:d=0.08 {H264} -aspect 16:9 in.mp4")
        for pipe, aspect, noted in (
            ("Turn", "27:40", False),
            ("Turn(2)", "40:27", False),
            ("Turn(-1) | Resize(40)", "27:40", True),
            ("Crop(0, 0, 66, 80)", "40:27", True),
        ):
            with self.subTest(pipe):
                self.write("a.vp", f"import std; a > main > b {{ a > {pipe} > b; }}")
                said = self.vpi("--jit", "tcc", "a.vp", "in.mp4", "out.mp4")[1]
                self.assert_fields(self.video("out.mp4"), sample_aspect_ratio=aspect)
                self.assertEqual("--encoder aspect=" in said, noted, said)
        self.assertIn("pixel aspect 40:27 is dropped", self.copy("in.mp4", "out.gif"))

    def test_a_shape_that_changes_midway(self):
        self.ffmpeg("-f lavfi -i testsrc2=96x80:d=0.4 -aspect 4:3 -c:v mpeg2video a.ts")
        self.ffmpeg(
            "-f lavfi -i testsrc2=96x80:d=0.4 -aspect 16:9 -c:v mpeg2video -output_ts_offset 0.5 b.ts"
        )
        self.assertRegex(
            self.copy(self.put("in.ts", self.read("a.ts") + self.read("b.ts")), "out.mp4"),
            r"the shape changes to 16:9 at frame \d+; frames are shown as 4:3",
        )

    def test_rotate_and_warp_leave_no_fringe(self):
        square = np.zeros((32, 32, 4))
        square[9:23, 9:23] = 255
        shear = "mat3(1, 0.2, 0, 0.1, 1, 0, 0.3, 0, 1)"
        for stage in "Rotate(30, #white)", f"Warp({shear})", f"Warp({shear}, Flow(a, a))":
            self.write("a.vp", f"import std; a > main > a {{ a > {stage} > a; }}")
            self.vpi("a.vp", self.save("in.png", square), "out.png")
            pixels = self.load("out.png", "RGBA")
            self.assertGreater(np.count_nonzero(pixels[..., 3] % 255), 30, stage)
            self.assertEqual(pixels[pixels[..., 3] > 0][:, :3].min(), 255, stage)


class Rates(FormatTest):
    def test_a_pause_keeps_its_length(self):
        pause = "-vf 'setpts=PTS+gte(N\\,10)*4/TB' -fps_mode passthrough " + lasting(0.04)
        self.ffmpeg(f"-f lavfi -i testsrc2=s=96x64:r=25:d=1 {pause} {H264} -bf 0 in.mp4")
        self.assertEqual(self.copy("in.mp4", "out.avi"), "")
        self.assertEqual(self.times("out.avi"), self.times("in.mp4"))
        self.assertIn("repeated", self.copy("in.mp4", "out.mxf"))
        for name in "out.avi", "out.mxf":
            self.assertEqual(float(self.probe(name)["format"]["duration"]), 5)

    def test_rounded_times_become_a_constant_rate(self):
        for rate, ticks in ("24000/1001", 1001 / 24000), ("30", 1 / 30):
            self.ffmpeg(f"-f lavfi -i testsrc2=s=64x48:r={rate}:d=1 {SOUND} {H264} -c:a aac in.mkv")
            self.copy("in.mkv", "out.mov")
            found = self.probe("out.mov", "-select_streams", "v", "-show_packets")
            rate += "" if "/" in rate else "/1"
            self.assert_fields(found["streams"][0], r_frame_rate=rate, avg_frame_rate=rate)
            self.assert_near(
                np.diff(sorted(float(p["pts_time"]) for p in found["packets"])) - ticks,
                0 * np.arange(len(found["packets"]) - 1),
                2e-6,
            )

    def test_the_timecode_follows_the_first_frame(self):
        for rate, start, options, expected in (
            ("25", "01:00:00:00", (), "01:00:01:00"),
            ("25", "23:59:59:10", (), "00:00:00:10"),
            ("25", "01:00:00:20", ("--fps", "50"), "01:00:01:40"),
            ("30000/1001", "00:00:59;10", (), "00:01:00;07"),
        ):
            self.ffmpeg(f"-f lavfi -i testsrc2=s=64x48:r={rate}:d=1.2 {H264} -timecode '{start}' in.mov")
            for name in "out.mov", "out.mxf":
                with self.subTest(start=start, name=name):
                    self.assertEqual(self.copy("--frames", "25:", *options, "in.mov", name), "")
                    found = self.probe(name)
                    tags = {**found["format"]["tags"], **found["streams"][0]["tags"]}
                    self.assertEqual(tags["timecode"], expected)


class Containers(FormatTest):
    def test_transport_packets(self):
        self.base()
        for name, size, sound in ("out.ts", 188, "aac"), ("out.m2ts", 192, "ac3"), ("out.MTS", 192, "ac3"):
            self.copy("base.mp4", name)
            self.assertEqual(set(self.read(name)[size - 188 :: size]), {0x47})
            self.assertEqual(self.probe(name)["streams"][1]["codec_name"], sound)

    def test_mxf(self):
        self.ffmpeg(f"{VIDEO} {SOUND} -vf gblur=2 {H264} -c:a aac in.mp4")
        said = self.copy("in.mp4", "out.mxf")
        self.assertIn("frames are repeated to reach 30 a second", said)
        video, sound = self.probe("out.mxf")["streams"]
        self.assert_fields(video, codec_name="prores", r_frame_rate="30/1", nb_read_frames="30")
        self.assert_fields(sound, codec_name="pcm_s24le", sample_rate="48000")
        self.assertGreater(psnr(self.seen("out.mxf")[::3], self.seen("in.mp4")), 40)
        self.assertGreater(
            np.corrcoef(self.sound("in.mp4")[:43000], self.sound("out.mxf")[:43000])[0, 1], 0.99
        )
        self.assertEqual(self.copy("out.mxf", "back.mov"), "")
        self.assertNotIn(b"umid", self.read("back.mov"))
        self.refused("--fps", "12", "in.mp4", "new.mxf", saying="has only the rates")

    def test_nut_takes_sound_and_times_through_a_pipe(self):
        self.assertEqual(self.pipe(["--format", "nut", self.base()], ["out.mp4"]), "")
        self.assert_near(np.diff(self.times("out.mp4")), np.full(9, 0.1), 1e-6)
        packets = "-map 0:a -c copy -f data -"
        self.assertEqual(self.ffmpeg(f"-i out.mp4 {packets}"), self.ffmpeg(f"-i base.mp4 {packets}"))

    def test_sound_that_nut_cannot_describe_is_converted(self):
        self.ffmpeg(f"{VIDEO} {SOUND} -c:a wmav2 in.wmv")
        self.assertIn("re-encoded as pcm_f32le", self.copy("in.wmv", "out.nut"))
        self.assert_near(self.sound("out.nut")[:40000], self.sound("in.wmv")[:40000], 1)

    def test_nut_takes_tags_through_a_pipe(self):
        for matrix, size, codec in ("bt709", "16x720", "rawvideo"), ("bt2020nc", "64x64", "h264"):
            with self.subTest(matrix):
                self.assertEqual(
                    self.pipe(["--format=nut", self.green("in.mp4", matrix, size=size)], ["out.mkv"]), ""
                )
                keys = "color_space", "color_transfer", "color_primaries", "color_range"
                before = self.video("in.mp4")
                self.assert_fields(self.video("out.mkv"), **{key: before[key] for key in keys})
                self.copy("in.mp4", "out.nut")
                self.assert_fields(self.video("out.nut"), codec_name=codec)

    def test_nut_keeps_rgb_and_alpha(self):
        pixels = np.dstack([scene(), scene()[..., 0]])
        self.pipe(["--format=nut", self.save("in.png", pixels)], ["out.png"])
        self.assert_near(self.load("out.png", "RGBA"), pixels)

    def test_a_pixel_format_that_raw_frames_cannot_have(self):
        self.write("a.vp", 'a > main > a { print("working"); }')
        for pix_fmt, name in ("rgb48le", "out.y4m"), ("yuva420p", "-"), ("p010le", "out.nut"):
            out, err = self.vpi("a.vp", "--pix-fmt", pix_fmt, self.base(), name, status=1)
            self.assertIn(f"cannot hold the pixel format {pix_fmt}", err)
            self.assertNotIn("working", out + err)

    def test_format_is_for_names_that_give_none(self):
        self.copy("--format", "mkv", self.base(), "out")
        self.assertIn("matroska", self.probe("out")["format"]["format_name"])
        self.refused("--format", "wav", "base.mp4", "-", saying="--format wav: expected")
