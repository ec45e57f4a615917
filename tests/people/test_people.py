"""The person detector in samples/people, on generated pictures."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.cli.harness import ROOT, TEST_DEVICE, TIMEOUT, VPI, CommandTest
from tests.people import reference, shapes

PEOPLE = ROOT / "samples" / "people"
DETECT, TRAIN, SCORE = (str(PEOPLE / f"{name}.vp") for name in ("detect", "train", "score"))
SHIPPED = str(PEOPLE / "model.npy")
# libtcc starts at once, and these pictures are too small to pay for the system compiler.
QUICK = "--jit=tcc"
FIGURES = [(20, 30, 21, 52), (90, 50, 37, 90), (170, 10, 62, 150)]


def overlap(a, b):
    across = max(0, min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0]))
    down = max(0, min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1]))
    return across * down / (a[2] * a[3] + b[2] * b[3] - across * down)


def rows_of(printed):
    return np.array(printed.split(), float).reshape(-1, 6)


class PeopleTest(CommandTest):
    def picture(self, name, pixels):
        Image.fromarray(pixels).save(self.folder / name)
        return name

    def compute(self, text, *inputs):
        """Runs a script that can import the detector's files, and returns its array."""
        for path in PEOPLE.glob("*.vp"):
            self.write(path.name, path.read_text(encoding="utf-8"))
        self.vpi(self.write("probe.vp", text), *inputs, "result.npy", "--bounds")
        return np.load(self.folder / "result.npy")


class Features(PeopleTest):
    def setUp(self):
        super().setUp()
        self.grey = shapes.scene(1, 70, 61, [(20, 10, 16, 40)]).astype(float)
        np.save(self.folder / "grey.npy", self.grey)

    def test_blocks_match_numpy(self):
        got = self.compute(
            """import "hog.vp";
            (array)grey > main > (array)out {
                grey > Histograms > {cells, norms};
                (array)out[4, DIRECTIONS, norms.size(0), norms.size(1)];
                o@out { o = cells[o.z + o.x % 2, o.w + o.x / 2, o.y] * norms[o.z, o.w] / GAIN; }
            }""",
            "grey.npy",
        )
        wanted = reference.blocks(self.grey)
        self.assertEqual(got.shape, (18, 21, 9, 4))
        # Squared, since a root magnifies the rounding of an empty direction.
        np.testing.assert_allclose(got**2, wanted.reshape(got.shape) ** 2, atol=1e-6)

    def test_scores_match_numpy_with_and_without_rejection(self):
        sums = reference.running_sums(np.load(SHIPPED).astype(float), reference.windows(self.grey))
        stages = sums[..., 19::20]
        for fused, reject in ((0, -1000), (1, -1000), (0, -1.5), (1, -1.5)):
            with self.subTest(fused=fused, reject=reject):
                got = self.compute(
                    f"""import "hog.vp";
                    {{(array)grey, (array)model}} > main > (array)out {{
                        model > Stages > {{tables, places}};
                        {{grey, tables, places}} > Scores({reject}, {fused}) > out;
                    }}""",
                    "grey.npy",
                    SHIPPED,
                )
                ended = stages < reject
                ended[..., -1] = True
                wanted = np.take_along_axis(stages, ended.argmax(-1)[..., None], -1)[..., 0]
                np.testing.assert_allclose(got, wanted, atol=1e-3)

    def test_samples_have_the_features_of_a_window(self):
        tiles = shapes.samples(2, 70, people=True)
        shapes.save_sheet(tiles, self.folder / "sheet.png")
        printed, _ = self.vpi(SCORE, SHIPPED, "sheet.png", QUICK, "--bounds")
        padded = []
        for tile in tiles.astype(float):
            padded.append(reference.windows(np.pad(tile, 1, "reflect", reflect_type="odd"))[0, 0])
        wanted = reference.running_sums(np.load(SHIPPED).astype(float), np.array(padded))[:, -1]
        np.testing.assert_allclose(np.array(printed.split(), float), wanted, atol=1e-3)

    def test_levels_match_pillow(self):
        for shrink, (width, height) in ((0.5, (140, 122)), (1.0, (70, 61)), (1.75, (40, 34))):
            with self.subTest(shrink=shrink):
                got = self.compute(
                    f"""import "pyramid.vp";
                    img > main > (array)out {{ img > Grey | Shrink({shrink}) > out; }}""",
                    self.picture("grey.png", self.grey.astype(np.uint8)),
                )
                source = Image.fromarray(self.grey.astype(np.float32))
                wanted = source.resize(
                    (width, height), Image.BILINEAR, (0, 0, width * shrink, height * shrink)
                )
                self.assertEqual(got.shape, (height + 8, width + 8))
                np.testing.assert_allclose(got[5:-5, 5:-5], np.asarray(wanted)[1:-1, 1:-1], atol=1e-3)


class Trained(PeopleTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        data = Path(folder.name)
        shapes.save_sheet(shapes.samples(1, 170, people=True), data / "a-people.png")
        shapes.save_sheet(shapes.samples(2, 130, people=True), data / "b-people.png", across=13)
        shapes.save_sheet(shapes.samples(3, 300, people=False), data / "other.png")
        (data / "empty").mkdir()
        for seed in range(6):
            Image.fromarray(shapes.scene(seed, 200 + 10 * seed, 160)).save(data / "empty" / f"{seed}.png")
        cls.inputs = [str(data / name) for name in ("*-people.png", "other.png", "empty")]
        cls.model = str(data / "model.npy")
        command = [VPI, TRAIN, *cls.inputs, cls.model, "--set=rounds=60", "--bounds", QUICK]
        cls.printed = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT, check=True
        ).stdout

    def detect(self, *options, picture=None):
        pixels = shapes.scene(50, 260, 170, FIGURES) if picture is None else picture
        return self.vpi(DETECT, self.model, self.picture("in.png", pixels), "out.png", QUICK, *options)[0]

    def test_counts_people_and_mines_negatives(self):
        people, _, _, others, _ = self.printed.split()
        self.assertEqual(int(people), 300)
        self.assertGreater(int(others), 300 + 170 // 3 + 130 // 3)
        self.assertEqual(np.load(self.model).shape, (60, 65))

    def test_training_gives_the_same_bytes_on_one_thread(self):
        self.vpi(TRAIN, *self.inputs, "again.npy", "--set=rounds=60", "--threads=1", QUICK)
        self.assertEqual((self.folder / "again.npy").read_bytes(), Path(self.model).read_bytes())

    def test_tells_unseen_samples_apart(self):
        for people in (True, False):
            sheet = shapes.save_sheet(shapes.samples(10 + people, 100, people), self.folder / "sheet.png")
            scores = np.array(self.vpi(SCORE, self.model, str(sheet), QUICK)[0].split(), float)
            self.assertGreaterEqual(((scores > 0) == people).sum(), 97)

    def test_finds_each_figure_once_and_draws_it(self):
        found = rows_of(self.detect("--bounds"))
        self.assertEqual(list(found[:, 5]), sorted(found[:, 5], reverse=True))
        drawn = np.asarray(Image.open(self.folder / "out.png").convert("RGB"))
        for figure in FIGURES:
            matches = [row for row in found if overlap(row[1:5], figure) > 0.3]
            self.assertEqual(len(matches), 1, found)
            self.assertGreater(overlap(matches[0][1:5], figure), 0.75)
            self.assertGreaterEqual(matches[0][5], found[2, 5])
            x, y, width, height = matches[0][1:5].astype(int)
            self.assertEqual(drawn[[y, y + height - 1], [x, x + width - 1]].tolist(), [[0, 255, 0]] * 2)

    def test_size_range_and_threshold(self):
        found = rows_of(self.detect("--set=smallest=75", "--set=largest=110"))
        self.assertGreater(overlap(found[0, 1:5], FIGURES[1]), 0.75)
        self.assertTrue(((found[:, 4] > 65) & (found[:, 4] <= 111)).all(), found)
        lines = self.detect().splitlines(keepends=True)
        between = rows_of("".join(lines[:2]))[:, 5].mean()
        self.assertEqual(self.detect(f"--set=threshold={between}"), lines[0])

    def test_boxes_stay_inside_the_picture(self):
        found = rows_of(self.detect(picture=shapes.scene(51, 90, 70, [(-3, 0, 29, 70)])))
        self.assertEqual(found[0, 1], 0)
        self.assertTrue((found[:, 1:3] >= 0).all() and (found[:, 1:3] + found[:, 3:5] <= (90, 70)).all())

    def test_pictures_with_no_room_for_a_person(self):
        for width, height in ((1, 1), (200, 47), (23, 200), (24, 48)):
            with self.subTest(width=width, height=height):
                self.assertEqual(self.detect("--bounds", picture=np.zeros((height, width), np.uint8)), "")

    def test_video_frames_are_numbered(self):
        for frame in range(3):
            self.picture(f"in{frame}.png", shapes.scene(52, 160, 100, [(10 + 40 * frame, 15, 29, 70)]))
        found = rows_of(self.vpi(DETECT, self.model, "in%d.png", "out.mp4", QUICK)[0])
        for frame in range(3):
            best = found[found[:, 0] == frame][0]
            self.assertGreater(overlap(best[1:5], (10 + 40 * frame, 15, 29, 70)), 0.75)

    def test_every_back_end_prints_the_same(self):
        wanted = self.detect("--set=threshold=0")
        self.assertGreaterEqual(len(rows_of(wanted)), len(FIGURES))
        self.assertEqual(self.detect("--set=threshold=0", "--set=fused=1"), wanted)
        self.assertEqual(self.detect("--set=threshold=0", "--jit=cc"), wanted)
        command = [
            TEST_DEVICE,
            DETECT,
            self.model,
            "in.png",
            "out.png",
            "--set=threshold=0",
        ]
        done = subprocess.run(
            [*command, "--device=gpu", QUICK],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        self.assertEqual((done.returncode, done.stdout), (0, wanted), done.stderr)


class BadInput(PeopleTest):
    def refused(self, words, *arguments):
        printed, message = self.vpi(*arguments, QUICK, status=1)
        self.assertIn(words, message)
        self.assertEqual(printed, "")
        self.assertEqual(list(self.folder.glob("out.*")), [])

    def test_models(self):
        picture, good = self.picture("in.png", shapes.scene(1, 72, 72)), np.load(SHIPPED)
        far, broken = good.copy(), good.copy()
        far[3, 64], broken[7, 2] = 1980, np.nan
        for model in (good[:, :64], good[:30], far, broken):
            np.save(self.folder / "bad.npy", model)
            self.refused("not a model from train.vp", DETECT, "bad.npy", picture, "out.png")
        self.refused("not a model from train.vp", SCORE, "bad.npy", picture)
        for model in (good.ravel(), np.stack([good, good])):
            np.save(self.folder / "bad.npy", model)
            self.refused("dimension", DETECT, "bad.npy", picture, "out.png")

    def test_parameters(self):
        picture = self.picture("in.png", shapes.scene(1, 72, 72))
        for words, setting in (
            ("smallest must", "smallest=15"),
            ("smallest must", "largest=47"),
            ("growth must", "growth=1.0"),
            ("reject must", "reject=0.5"),
        ):
            self.refused(words, DETECT, SHIPPED, picture, "out.png", f"--set={setting}")

    def test_training_data(self):
        good = self.picture("good.png", shapes.scene(1, 72, 72))
        odd = self.picture("odd.png", shapes.scene(1, 70, 72))
        blank = self.picture("blank.png", np.zeros((72, 72), np.uint8))
        self.refused("70 by 72 is not a grid", TRAIN, good, odd, good, "out.npy")
        self.refused("sheets of people are blank", TRAIN, blank, good, good, "out.npy")
        self.refused("sheets of other things are blank", TRAIN, good, blank, good, "out.npy")
        self.refused("multiple of 20", TRAIN, good, good, good, "out.npy", "--set=rounds=30")
