"""The samples compute what they say, and the gallery shows them as they are."""

import shlex
import subprocess

import cv2
import numpy as np

from docs.gallery import make
from tests.cli.harness import ROOT, TIMEOUT
from tests.std import footage
from tests.std.harness import FilterTest, as_rgb, luma, scene

PHOTO = scene()
ROUNDED = 0.501


class Samples(FilterTest):
    def sample(self, name, *arguments):
        self.vpi("--jit", "tcc", str(ROOT / f"samples/{name}.vp"), *arguments)

    def still(self, name, image, *more):
        self.sample(name, self.save("in.png", image), *more, "out.png")
        return self.load("out.png")

    def moving(self, name, frames):
        for k, frame in enumerate(frames):
            self.save(f"in{k}.png", frame)
        self.sample(name, "in%d.png", "out%d.png")
        return self.load(f"out{len(frames)}.png")

    def test_clip(self):
        self.sample("clip", "--set", "height=90", "--set", "frames=13", "clip.mp4")
        probe = "ffprobe -v error -show_entries stream=width,height,nb_frames -of csv=p=0 clip.mp4"
        self.assertEqual(
            subprocess.check_output(probe.split(), cwd=self.folder, timeout=TIMEOUT), b"160,90,13\n"
        )
        self.vpi("-e", "p = p", "clip.mp4", "%d.png")
        # The red ball starts on the dark road, and leaves it.
        self.assertGreater(self.load("1.png")[74, 83, 0], 180)
        self.assertLess(self.load("13.png")[74, 78, 0], 90)

    def drawn(self, name):
        self.sample(name, *"--set w=96 --set h=54 --set frames=1 %d.png".split())
        return self.load("1.png")

    def test_raymarch(self):
        picture = self.drawn("raymarch")
        self.assert_close(picture[0, 0], 255 * np.array([0.5, 0.7, 0.9]) ** 0.4545, ROUNDED)
        self.assertTrue(picture[25, 42, 0] > picture[25, 42, 1] > picture[25, 42, 2])

    def written_out(self, name, *arguments):
        """The benchmarks have the same program without vectors, lists or whole pictures."""
        self.vpi("--jit", "tcc", str(ROOT / f"tests/bench/programs/{name}.vp"), *arguments)

    def test_raymarch_is_its_written_out_form(self):
        self.written_out("raymarch", *"--set w=96 --set h=54 --set frames=1 plain%d.png".split())
        self.assertLess(abs(self.drawn("raymarch") - 1.0 * self.load("plain1.png")).mean(), 0.02)

    def test_flow(self):
        smooth = cv2.GaussianBlur(scene(width=140, height=100), (0, 0), 1)
        pair = self.save("a.png", smooth[2:-1, 3:]), self.save("b.png", smooth[3:, :-3])
        self.sample("flow", *pair, "wheel.png", "flow.npy")
        self.written_out("flow", *pair, "plain.png", "plain.npy")
        flow = np.load(self.folder / "flow.npy")
        self.assert_close(np.median(flow, axis=(0, 1)), np.array([3, -1]), 0.05)
        self.assert_close(flow, np.load(self.folder / "plain.npy"), 0.01)
        self.assert_close(self.load("wheel.png"), self.load("plain.png"), 1)

    def test_restore(self):
        still = [[plane.copy() for plane in (PHOTO[:60, :96, 0], PHOTO[:30, :48, 1], PHOTO[:30, :48, 2])]] * 8
        damaged = footage.noisy(footage.telecined(footage.shaken(still, 1, 0)), 6)
        footage.write(self.folder / "in.y4m", damaged, "30:1", "t")
        # A click in the last fifth shows that the sound keeps its time.
        sound = shlex.quote("aevalsrc='between(t,0.3,0.301)':s=48000:d=0.33334")
        self.ffmpeg(f"-i in.y4m -f lavfi -i {sound} -c:v ffv1 -c:a flac in.mkv")
        self.sample("restore", "in.mkv", "out.mkv")

        def read(command):
            return subprocess.check_output(command.split(), cwd=self.folder, timeout=TIMEOUT)

        entries = "stream=pix_fmt,r_frame_rate,nb_read_frames"
        probe = (
            f"ffprobe -v error -select_streams v -count_frames -show_entries {entries} -of csv=p=0 out.mkv"
        )
        self.assertEqual(read(probe), b"yuv420p10le,24/1,8\n")
        samples = np.frombuffer(read("ffmpeg -v error -i out.mkv -f f32le -"), np.float32)
        self.assertAlmostEqual(samples.argmax() / 48000, 0.3, delta=0.03)

    def test_interpolate(self):
        y, x = np.indices(PHOTO.shape[:2])
        kept = (x // 9 + y // 9) % 3 != 0
        result = self.still("interpolate", np.dstack([PHOTO * kept[..., None], np.uint8(255) * kept]))
        self.assert_close(result[kept][:, :3], PHOTO[kept])
        self.assertLess(abs(result[~kept][:, :3] - 1.0 * PHOTO[~kept]).mean(), 25)
        self.written_out("interpolate", "in.png", "plain.png")
        self.assert_close(result, self.load("plain.png"), 1)

    def test_plasma(self):
        y, x = np.indices((54, 96)) + 0.5
        uv = np.dstack([2 * x - 96, 2 * y - 54]) / 54
        away, total = np.linalg.norm(uv, axis=2, keepdims=True), 0
        for i in range(3):
            uv = 1.4 * uv[..., ::-1] % 1 - 0.5
            t = np.maximum(1 - abs(np.sin(9 * np.linalg.norm(uv, axis=2, keepdims=True))) / 0.35, 0)
            total += (0.5 + 0.5 * np.cos(6.28 * (away + 0.3 * i) + [0, 1, 2])) * t * t * (3 - 2 * t)
        self.assert_close(self.drawn("shaders/plasma"), 255 * np.tanh(total), 0.51)

    def test_cells(self):
        # The first cell's point is at its middle, and is drawn black.
        picture = self.drawn("shaders/cells")
        self.assertEqual(picture[4, 4].tolist(), [0, 0, 0])
        self.assert_close(picture[4, 5], 255 * (np.array([0, 0, 0.8]) * 8 / 9 + 0.1 / 9), ROUNDED)

    def test_glass(self):
        # The ball turns the world over: the floor is grey and the sky blue.
        bluer = np.diff(self.drawn("shaders/glass")[[1, 17, 37, 52], 48, ::2].astype(int)).ravel() > 40
        self.assertEqual(bluer.tolist(), [True, False, True, False])

    def test_grey(self):
        self.assert_close(self.still("grey", PHOTO), as_rgb(luma(PHOTO)), ROUNDED)

    def test_threshold(self):
        clear = np.abs(luma(PHOTO) - 128) > 0.001
        self.assert_close(self.still("threshold", PHOTO)[clear], as_rgb(255 * (luma(PHOTO) > 128))[clear])

    def test_emboss(self):
        wanted = cv2.filter2D(
            luma(PHOTO), -1, np.diag([-2, 0, 2]), delta=128, borderType=cv2.BORDER_REPLICATE
        )
        self.assert_close(self.still("emboss", PHOTO), as_rgb(np.clip(wanted, 0, 255)), ROUNDED)

    def test_edges(self):
        dx, dy = (cv2.Sobel(PHOTO, cv2.CV_64F, *d, borderType=cv2.BORDER_REPLICATE) for d in ((1, 0), (0, 1)))
        self.assert_close(self.still("edges", PHOTO), np.minimum(0.75 * np.hypot(dx, dy), 255), ROUNDED)

    def test_match(self):
        result = self.still("match", PHOTO, self.save("wanted.png", PHOTO[20:30, 50:66] + 3))
        self.assert_close(result, cv2.rectangle(PHOTO.copy(), (50, 20), (65, 29), (0, 0, 255)))

    def test_lines(self):
        image = np.full((80, 100, 3), 200, np.uint8)
        image[10:70, 20:85] = 40
        wanted = np.full_like(image, 255)
        wanted[[10, 69]] = wanted[:, [20, 84]] = (255, 0, 0)
        self.assert_close(self.still("lines", image), wanted)

        stages = (
            f'import "{ROOT}/samples/lines.vp"; a > main > b {{ a > Binary | Edge | Hough | ReHough > b; }}'
        )
        self.vpi(self.write("stages.vp", stages), "in.png", "stages.png")
        self.assert_close(self.load("stages.png"), wanted)

    def test_swirl(self):
        smooth = cv2.GaussianBlur(PHOTO, (0, 0), 2)
        y, x = np.indices(PHOTO.shape[:2])
        at = x - 48.5 + 1j * (y - 30.5)
        at *= np.exp(0.8j * np.pi * np.maximum(1 - abs(at) / 30.5, 0) ** 2)
        places = np.dstack([at.real + 48.5, at.imag + 30.5]).astype(np.float32)
        self.assert_close(self.still("swirl", smooth), cv2.remap(smooth, places, None, cv2.INTER_LINEAR), 1)

    def test_trails(self):
        self.assert_close(self.moving("trails", [PHOTO, ~PHOTO]), 0.8 * PHOTO + 0.2 * ~PHOTO, ROUNDED)

    def test_cartoon(self):
        image = np.full((20, 40, 3), 90, np.uint8)
        image[:, 20:] = 200
        row = self.still("cartoon", image)[10, :, 0]
        self.assertEqual((row[0], row[19], row[20], row[-1]), (85, 0, 0, 212))

    def test_key(self):
        shot = np.full_like(PHOTO, (20, 180, 70))
        wanted = PHOTO.copy()
        shot[10:30, 20:50] = wanted[10:30, 20:50] = (220, 170, 140)
        self.assert_close(self.still("key", shot, self.save("back.png", PHOTO)), wanted)

    def test_grade(self):
        swap = "".join(f"{b} {g} {r}\n" for b in (0, 1) for g in (0, 1) for r in (0, 1))
        look = self.write("look.cube", f"LUT_3D_SIZE 2\n{swap}")
        self.assert_close(self.still("grade", PHOTO, look), PHOTO[..., ::-1])

    def test_hide(self):
        moved = PHOTO.copy()
        moved[20:30, 70:80] = (255, 0, 255)
        result = self.moving("hide", [PHOTO, moved])
        blurred = cv2.GaussianBlur(moved, (49, 49), 8, borderType=cv2.BORDER_REPLICATE)
        self.assert_close(result[20:30, 70:80], blurred[20:30, 70:80], 2)
        self.assert_close(result[:, :50], PHOTO[:, :50])

    def test_the_gallery_is_current(self):
        self.assertEqual((ROOT / "docs/gallery.md").read_text("utf-8"), make.page())
        shown = {entry.sample for entry in make.ENTRIES}
        self.assertEqual(shown, {path.stem for path in ROOT.glob("docs/gallery/*.jpg")})
        self.assertLessEqual(shown, {path.stem for path in ROOT.glob("samples/*.vp")})
