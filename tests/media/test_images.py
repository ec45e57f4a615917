"""Images and sequences of them."""

import struct
import zlib

import numpy as np
from PIL import Image, ImageCms

from tests.media.harness import MediaTest, noise, psnr, scene


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(width, height, depth, kind, rows, *chunks):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + data + chunk(b"IEND", b"")


def deep_png(pixels):
    height, width, channels = pixels.shape
    return png(
        width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels], [row.astype(">u2").tobytes() for row in pixels]
    )


class Png(MediaTest):
    def test_every_mode_keeps_its_pixels(self):
        image = Image.fromarray(noise(13, 17, 4).astype(np.uint8))
        for mode in "1", "L", "LA", "P", "RGB", "RGBA":
            with self.subTest(mode):
                image.convert(mode).save(self.folder / "in.png")
                self.copy("in.png", "out.png")
                self.assert_near(self.load("out.png", "RGBA"), self.load("in.png", "RGBA"))

    def test_sixteen_bits_and_grey_are_kept(self):
        for channels in 1, 2, 3, 4:
            with self.subTest(channels):
                self.copy(self.put("in.png", deep_png(noise(40, 33, channels, 65535))), "out.png")
                self.assertEqual(self.read("out.png")[:33], self.read("in.png")[:33])
                self.assert_near(self.decode("out.png", "rgba64le"), self.decode("in.png", "rgba64le"))
        self.assertEqual(self.copy("in.png", "out.tiff"), "")
        self.assert_near(self.decode("out.tiff", "rgba64le"), self.decode("in.png", "rgba64le"))
        self.assertIn("reduced to 8 bits", self.copy("in.png", "out.bmp"))

    def test_grey_that_gains_colour_is_written_in_colour(self):
        self.vpi("-e", "p.R = 200", self.save("in.png", np.full((4, 4), 9)), "out.png")
        self.assert_near(self.load("out.png")[3, 3], (200, 9, 9))

    def test_interlacing(self):
        self.ffmpeg(f"-i {self.save('a.png', noise(19, 23))} -flags +ildct in.png")
        self.assertEqual(self.read("in.png")[28], 1)
        self.copy("in.png", "out.png")
        self.assert_near(self.load("out.png"), noise(19, 23))

    def test_colour_chunks_are_carried_and_not_applied(self):
        chunks = [
            chunk(b"gAMA", struct.pack(">I", 100000)),
            chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)),
            chunk(b"pHYs", struct.pack(">IIB", 11811, 11811, 1)),
        ]
        self.copy(self.put("in.png", png(1, 1, 8, 2, [b"\x80\x40\x20"], *chunks)), "out.png")
        self.assert_near(self.load("out.png")[0, 0], (128, 64, 32))
        for each in chunks:
            self.assertIn(each, self.read("out.png"))

    def test_invalid_files_are_refused_by_name(self):
        good = self.read(self.save("good.png", noise(20, 20)))
        for cause, data in {
            "cut short": good[: len(good) // 2],
            "CRC error": good[:29] + b"\0\0\0\0" + good[33:],
            "ASCII conversion": good.replace(b"\r\n", b"\n", 1),
            "Invalid IHDR": png(1, 1, 3, 2, [b"\0"]),
            "1000000x1000000 is too large": png(1000000, 1000000, 8, 2, [b""]),
            "it is cut short": png(16000, 16000, 16, 6, [b""]),
        }.items():
            with self.subTest(cause):
                self.refused(self.put("bad.png", data), "out.png", saying="bad.png: ")
                self.refused("bad.png", "out.png", saying=cause)


class OtherFormats(MediaTest):
    def test_lossless_formats(self):
        for ending, mode in {
            "tiff": "RGBA",
            "bmp": "RGB",
            "pnm": "RGB",
            "tga": "RGBA",
            "webp": "RGB",
        }.items():
            with self.subTest(ending):
                pixels = noise(21, 35, len(mode))
                self.assertEqual(self.copy("--lossless", self.save("in.png", pixels), f"out.{ending}"), "")
                self.assert_near(self.load(f"out.{ending}", mode), pixels)
                self.assert_near(self.seen(f"out.{ending}", mode=mode)[0], pixels)
        self.copy("in.png", "out.pam")
        self.assert_near(self.seen("out.pam")[0], pixels)

    def test_lossy_formats(self):
        self.save("in.png", scene(95, 131))
        for name, least in {"out.jpg": 42, "out.webp": 38, "out.gif": 31}.items():
            self.copy("in.png", name)
            self.assertGreater(psnr(self.load(name), scene(95, 131)), least, name)

    def test_a_jpeg_looks_as_it_does_in_a_viewer(self):
        self.save("in.jpg", noise(12, 16).repeat(5, axis=0).repeat(5, axis=1), quality=95)
        self.assertGreater(psnr(self.seen("in.jpg")[0], self.load("in.jpg")), 42)

    def test_pictures_appended_to_a_jpeg_are_not_frames(self):
        self.put(
            "in.jpg", self.read(self.save("a.jpg", scene())) + self.read(self.save("b.jpg", noise(8, 8))) * 3
        )
        self.copy("in.jpg", "out.png")
        self.assertGreater(psnr(self.load("out.png"), scene()), 30)

    def test_a_profile_is_kept_or_its_loss_named(self):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        self.copy(self.save("in.jpg", scene(), icc_profile=profile), "a.png")
        self.copy("a.png", "b.jpg")
        for name in "a.png", "b.jpg":
            with Image.open(self.folder / name) as image:
                self.assertEqual(image.info["icc_profile"], profile)
        self.assertIn("colour profile is dropped", self.copy("a.png", "out.bmp"))

    def test_half_an_image_is_refused(self):
        for ending in "jpg", "bmp", "tiff", "webp", "ppm", "gif":
            with self.subTest(ending):
                data = self.read(self.save(f"a.{ending}", noise(64, 64)))
                self.refused(
                    self.put(f"half.{ending}", data[: len(data) // 2]), "out.png", saying=f"half.{ending}: "
                )

    def test_absurd_sizes_are_refused(self):
        self.refused(self.put("a.ppm", b"P6\n90000 90000\n255\n" + bytes(99)), "out.png", saying="a.ppm: ")
        self.refused(
            self.put("a.y4m", b"YUV4MPEG2 W70000 H16 F25:1\nFRAME\n"), "o.mp4", saying="70000x16 is too large"
        )

    def test_animations(self):
        frames = [
            noise(6, 6 + k, 3, 3)[:, :6].repeat(4, axis=0).repeat(4, axis=1) * 80 for k in (0, 1, 0, 0, 2)
        ]
        for k, frame in enumerate(frames):
            self.save(f"f{k}.png", frame)
        for name in "out.gif", "out.apng":
            self.copy("f%d.png", name)
            self.assert_near(self.seen(name), frames)
        self.copy("--lossless", "f%d.png", "out.webp")
        with Image.open(self.folder / "out.webp") as image:
            image.seek(image.n_frames - 1)
            self.assert_near(np.asarray(image.convert("RGB")), frames[-1])

    def test_a_gif_follows_a_change_of_scene_and_keeps_transparency(self):
        frames = [np.dstack([scene() * tint // 4, np.full((48, 64), 255)]) for tint in ((4, 1, 1), (1, 1, 4))]
        for k, frame in enumerate(frames):
            frame[:8, 8 * k : 8 * k + 8] = 0
            self.save(f"f{k}.png", frame)
        self.copy("f%d.png", "out.gif")
        shown = self.decode("out.gif", "rgba").reshape(2, 48, 64, 4)
        self.assert_near(shown[..., 3], np.array(frames)[..., 3])
        self.assertGreater(psnr(shown[:, 8:], np.array(frames)[:, 8:]), 36)


class Sequences(MediaTest):
    def greys(self, *names):
        for k, name in enumerate(names):
            self.save(name, np.full((4, 6, 3), k))

    def test_folders_and_globs_go_in_natural_order(self):
        (self.folder / "in").mkdir()
        self.greys("in/a1.png", "in/A2.bmp", "in/a010.png", "in/a11.png", "in/b.png")
        self.write("in/notes.txt", "not an image")
        self.write("in/._a1.png", "not an image either")
        for name in "in", "in/", "in/*":
            self.assertEqual(list(self.seen(name)[:, 0, 0, 0]), [0, 1, 2, 3, 4])
        self.assertEqual(list(self.seen("--frames", "1:3", "in/*.png")[:, 0, 0, 0]), [2, 3])

    def test_numbered_names(self):
        self.greys("f98.png", "f99.png", "f100.png", "f102.png", "f7.png")
        self.assertIn("1 missing", self.copy("f%02d.png", "o%%%03d.png"))
        self.assertEqual([self.load(f"o%{k:03}.png")[0, 0, 0] for k in (1, 2, 3, 4)], [0, 1, 2, 3])
        self.copy("--fps", "30000/1001", "f%02d.png", "out.mp4")
        self.assert_fields(self.video("out.mp4"), r_frame_rate="30000/1001", nb_read_frames="4")
        self.refused("g%d.png", "out.mp4", saying="g%d.png: no such file")

    def test_each_image_keeps_its_size_and_tags(self):
        (self.folder / "in").mkdir()
        gamma = chunk(b"gAMA", struct.pack(">I", 70000))
        self.save("in/a.jpg", scene())
        self.put("in/b.png", png(1, 1, 8, 2, [b"abc"], gamma))
        self.save("in/c.png", noise(5, 9))
        self.copy("in", "out/")
        self.assertGreater(psnr(self.load("out/a.jpg"), self.load("in/a.jpg")), 40)
        self.assertIn(gamma, self.read("out/b.png"))
        self.assertNotIn(b"gAMA", self.read("out/c.png"))
        self.assert_near(self.load("out/c.png"), noise(5, 9))
        self.assertIn("scaled to the first size, 64x48", self.copy("in", "out.mp4"))
        self.assert_near(self.decode("out.mp4").reshape(3, 48, 64, 3)[1, 24, 32], list(b"abc"), 5)

    def test_depth_and_alpha_of_a_later_image_count(self):
        self.save("f1.png", noise(4, 4))
        self.put("f2.png", deep_png(noise(4, 4, 4, 65535)))
        self.copy("f%d.png", "o%d.png")
        self.assert_near(self.decode("o2.png", "rgba64le"), noise(4, 4, 4, 65535).ravel())
        self.assert_near(self.load("o1.png", "RGBA"), self.load("f1.png", "RGBA"))

    def test_a_damaged_image_ends_the_sequence(self):
        for k in 1, 2, 3:
            self.save(f"f{k}.png", noise(16, 16))
        self.put("f3.png", self.read("f3.png")[:400])
        self.assertRegex(self.copy("f%d.png", "out.mp4", status=1), "f3.png: .*only 2 of 3")
        self.assert_fields(self.video("out.mp4"), nb_read_frames="2")

    def test_a_video_needs_more_than_one_image(self):
        self.refused(self.base(), "out.png", saying="out%04d.png")
        self.refused("base.mp4", "out", "--format=png", saying="such as %04d.png or")
        self.copy("--frames", "4:5", "base.mp4", "out.png")
        self.assert_near(self.load("out.png"), self.seen("base.mp4")[4])
