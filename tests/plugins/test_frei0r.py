"""The frei0r plug-ins, in the real ffmpeg and melt."""

import os
import shutil
import subprocess
import sys

import numpy as np
from numpy.testing import assert_array_equal

from tests.cli.harness import TIMEOUT, CommandTest
from tests.plugins.hosts import BUILD, host_environment

WIDTH, HEIGHT, FRAMES = 128, 40, 5
FILTER = """import std;
img > main(gain = 1.0 in [0, 4], radius = 1 in [1, 5], tint = #ff8000, on = false,
           at = vec2(3, 4), word = "a") > img {
    img > BoxBlur(radius) > img;
    p@img { p = gain * p + FRAME + 50 * TIME; if (on && p.x < at.x && p.y < at.y) p = tint; }
    img > drawText(#white, <30, 20>, word) > img;
}"""
SETTINGS = ["gain=0.5", "radius=4", "tint=#102030", "on=1", "at=vec2(3, 30)", "word=vp"]
HISTORY = """img > main > img {
    p@img { p = (p + <1,0,-2>p) / 2; }
    trail = img;
    old = trail@last;
    p@trail { p = max(p, 0.9 * old[p.x, p.y]); }
    img = trail;
}"""


def with_set(settings):
    return [word for setting in settings for word in ("--set", setting)]


class Frei0rTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.frames = self.make_clip("in.mkv", 1)

    def make_clip(self, name, seed):
        frames = np.random.default_rng(seed).integers(0, 256, (FRAMES, HEIGHT, WIDTH, 4), np.uint8)
        frames[..., 3] = 255
        source = f"-f rawvideo -pix_fmt rgba -s {WIDTH}x{HEIGHT} -i - -c:v ffv1 -pix_fmt bgr0 {name}"
        self.host("ffmpeg", "-v", "error", *source.split(), input=frames.tobytes(), plain=True)
        return frames

    def host(self, *command, plain=False, **settings):
        environment = os.environ if plain else host_environment()
        environment = environment | {"FREI0R_PATH": f"{BUILD}/src/frei0r:{self.folder}"}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, timeout=TIMEOUT, **settings
        )
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout, done.stderr.decode()

    def through_ffmpeg(self, graph=None, clip="in.mkv"):
        options = ["-vf", graph] if graph else []
        command = ["ffmpeg", "-v", "error", "-i", clip, *options, "-f", "rawvideo", "-pix_fmt", "rgba", "-"]
        out, self.said = self.host(*command, plain=not graph, stdin=subprocess.DEVNULL)
        return np.frombuffer(out, np.uint8).reshape(-1, HEIGHT, WIDTH, 4)

    def command(self, script, *arguments, inputs=("in.mkv",)):
        self.vpi(script, *inputs, "out.mkv", "--lossless", *arguments)
        return self.through_ffmpeg(clip="out.mkv")

    def melt(self, *arguments):
        profile = f"""description=test width={WIDTH} height={HEIGHT} frame_rate_num=25 frame_rate_den=1
            sample_aspect_num=1 sample_aspect_den=1 display_aspect_num={WIDTH} display_aspect_den={HEIGHT}"""
        self.write("profile", "\n".join([*profile.split(), "progressive=1", ""]))
        consumer = "-consumer avformat:melt.nut vcodec=rawvideo pix_fmt=rgba mlt_image_format=rgba an=1"
        _, said = self.host(
            "melt",
            "-silent",
            "-profile",
            "./profile",
            *arguments,
            *consumer.split(),
            stdin=subprocess.DEVNULL,
        )
        frames, self.said = self.through_ffmpeg(clip="melt.nut")[:FRAMES], said
        return frames


class InFFmpeg(Frei0rTest):
    def test_any_script_gives_the_pixels_of_the_command(self):
        scripts = {
            FILTER: SETTINGS,
            HISTORY: [],
            "(yuv)img > main > img { y@img.Y { y = 255 - y; } }": [],
            "(float image)img > main > img { img = img * 3 - 200; img = img / 2 + 99.25; }": [],
            "(stream)video > main > video { n = 0; f@video { n += 7; p@f { p.G = n; } } }": [],
        }
        for text, settings in scripts.items():
            with self.subTest(text):
                given = self.through_ffmpeg(
                    "frei0r=vplang:'" + "|".join([self.write("s.vp", text), *settings]) + "'"
                )
                self.assertEqual(self.said, "")
                if "yuv" in text:
                    self.vpi("s.vp", "in.mkv", "out%d.png")
                    assert_array_equal(given, self.through_ffmpeg(clip="out%d.png"))
                else:
                    assert_array_equal(given, self.command("s.vp", *with_set(settings)))

    def test_two_filters_and_alpha(self):
        self.write("a.vp", "img > main > img { p@img { p.A = p.R; } }")
        self.write("b.vp", "img > main > img { p@img { p.G = p.A; } print(FRAME); }")
        given = self.through_ffmpeg("frei0r=vplang:a.vp,frei0r=vplang:b.vp")
        assert_array_equal(given, self.frames[..., [0, 0, 2, 0]])
        self.assertEqual(self.said.split(), list("01234"))

    def test_a_plugin_of_its_own_has_controls_and_needs_no_files(self):
        (self.folder / "src/lib").mkdir(parents=True)
        self.write("src/lib/a.vp", 'import "../lib/b.vp"; const one = two - 1;')
        self.write("src/lib/b.vp", 'import "../lib/a.vp"; import "../s.vp"; const two = 2;')
        script = self.write("src/s.vp", 'import "lib/a.vp";' + FILTER.replace("+ FRAME", "+ one * FRAME"))
        _, said = self.vpi("--plugin", "frei0r", script, "own.so", "--set", "word=vp")
        self.assertEqual(said.count("no range"), 1)
        self.assertIn("'at' has no range", said)
        plain, tuned = self.command(script, "--set", "word=vp"), self.command(script, *with_set(SETTINGS))
        shutil.rmtree(self.folder / "src")
        assert_array_equal(self.through_ffmpeg("frei0r=own"), plain)
        assert_array_equal(self.through_ffmpeg("frei0r=own:0.125|0.7|#102030|y|3|30"), tuned)

    def test_errors_are_said_once_and_shown_on_the_picture(self):
        cases = {
            "img > main > img { p@img { p = gian; } }": "s.vp:1:32: error: 'gian' is read but never",
            "img > main > img { p@img { p = <0,0,1>p; } }": "reads later frames",
            "import std; img > main > img { img > Resize(8) > img; }": "must keep the size",
            "{a, b} > main > a { a = b; }": "has 2 inputs",
            "img > main > n { n = 1; }": "'n' is not an image",
            "img > main(k) > img { }": "'k' needs a default",
            "img > main > img { drop(); }": "gives no frame",
        }
        graphs = {
            f"frei0r=vplang:{self.write(f'{k}s.vp', text)}": said
            for k, (text, said) in enumerate(cases.items())
        }
        self.write("good.vp", FILTER)
        graphs |= {
            "frei0r=vplang": "there is no script",
            "frei0r=vplang:none.vp": "none.vp: No such file",
            "frei0r=vplang:'good.vp|gian=1'": "no parameter 'gian'",
            "frei0r=vplang:'good.vp|gain=5'": "outside its range",
            "frei0r=vplang:'good.vp|3'": "NAME=VALUE",
        }
        # The banner covers the top, so the clip is given room for it.
        outputs = [
            f"pad=640:ih+40:0:40,{graph},split[a{k}][b{k}];[a{k}]crop={WIDTH}:{HEIGHT}:0:40[c{k}];"
            f"[b{k}]crop={WIDTH}:{HEIGHT}:0:0[d{k}];[c{k}][d{k}]concat"
            for k, graph in enumerate(graphs)
        ]
        for graph, said in zip(outputs, graphs.values(), strict=True):
            with self.subTest(said):
                given = self.through_ffmpeg("format=rgba," + graph)
                self.assertEqual(self.said.count(said), 1, self.said)
                assert_array_equal(given[:FRAMES], self.frames)
                self.assertEqual(
                    {tuple(pixel) for pixel in given[-1, :10].reshape(-1, 4)}, {(176, 0, 0, 255), (255,) * 4}
                )

    def test_no_width_is_garbled_in_silence(self):
        self.write("s.vp", "img > main > img { p@img { p = <0,1>p; } }")
        given = self.through_ffmpeg(f"crop=70:ih:0:0,format=rgba,copy,frei0r=vplang:s.vp,pad={WIDTH}")
        if "multiple of 16" not in self.said:
            assert_array_equal(given[:, :-1, :70], self.frames[:, 1:, :70])

    def test_no_time_is_lost_in_silence(self):
        self.write("s.vp", "img > main > img { print(TIME); }")
        self.through_ffmpeg(f"setpts=2*PTS,scale=80:{HEIGHT},frei0r=vplang:s.vp,pad={WIDTH}")
        step = 0.04 if "TIME counts 25 frames a second" in self.said else 0.08
        self.assertEqual(self.said.split()[-FRAMES:], [f"{step * k:g}" for k in range(FRAMES)])

    def test_a_fault_spoils_only_its_own_frame(self):
        self.write("s.vp", 'img > main > img { if (FRAME == 2) fail("not two"); p@img { p = 255 - p; } }')
        given = self.through_ffmpeg("frei0r=vplang:s.vp")
        self.assertIn("not two", self.said)
        assert_array_equal(given[[0, 1, 3, 4], ..., :3], 255 - self.frames[[0, 1, 3, 4], ..., :3])
        self.assertEqual(tuple(given[2, 0, 0]), (176, 0, 0, 255))


class InMelt(Frei0rTest):
    def test_filters(self):
        self.vpi("--plugin", "frei0r", self.write("s.vp", FILTER), "own.so")
        self.vpi(self.write("both.vp", HISTORY), "in.mkv", "trail.mkv", "--lossless")
        controls = ["gain=0.125", "radius=0.75", "tint=0x102030ff", "on=1", "at.y=30", "word=vp"]
        given = self.melt(
            "in.mkv", "-filter", "frei0r.vplang", "script=both.vp", "-filter", "frei0r.own", *controls
        )
        assert_array_equal(given, self.command("s.vp", *with_set(SETTINGS), inputs=["trail.mkv"]))

    def test_a_setting_follows_a_key_frame(self):
        self.write("s.vp", FILTER)
        given = self.melt("in.mkv", "-filter", "frei0r.vplang", "script=s.vp", "setting1=0=gain=0.5")
        assert_array_equal(given, self.command("s.vp", "--set", "gain=0.5"))

    def test_a_transition_with_key_frames(self):
        other = self.make_clip("other.mkv", 2)
        text = "{a, b} > main(x = 0 in [0, 40]) > a { p@a { if (p.x < x) p = b[p.x, p.y]; } }"
        self.vpi("--plugin", "frei0r", self.write("s.vp", text), "own.so")
        given = self.melt(
            "in.mkv", "-track", "other.mkv", "-transition", "frei0r.own", "in=0", "out=4", "x=0=0;4=1"
        )
        for k in range(FRAMES):
            self.frames[k, :, : 10 * k] = other[k, :, : 10 * k]
        assert_array_equal(given, self.frames)

    def test_an_error(self):
        self.write("s.vp", "img > main > img { p@img { p = gian; } }")
        given = self.melt("in.mkv", "-filter", "frei0r.vplang", "script=s.vp")
        self.assertIn("s.vp:1:32: error", self.said)
        self.assertEqual(tuple(given[-1, 0, 0]), (176, 0, 0, 255))


class InAnEditor(Frei0rTest):
    HOST = """if True:
        from ctypes import CDLL, byref, c_double, c_uint8, c_void_p
        plugin = CDLL("./own.so")
        plugin.f0r_construct.restype = c_void_p
        effect = c_void_p(plugin.f0r_construct(8, 8))
        for time, control in (0, 0.01), (1, 0.01), (2, 0.1), (3, 7), (1, 0.05), (2, 0.05):
            plugin.f0r_set_param_value(effect, byref(c_double(control)), 0)
            pixels = (c_uint8 * 256)(20)
            plugin.f0r_update(effect, c_double(time), pixels, pixels)
            print(pixels[0])
        plugin.f0r_destruct(effect)"""

    def test_a_host_that_seeks_moves_a_control_and_filters_in_place(self):
        for sum, levels in ("n@last + add", [21, 22, 32, 132, 25, 30]), ("add", [21, 21, 30, 120, 25, 25]):
            text = f"img > main(add = 1 in [0, 100]) > img {{ n = {sum}; p@img {{ p.R += n; }} }}"
            self.vpi("--plugin", "frei0r", self.write("s.vp", text), "own.so")
            out, _ = self.host(sys.executable, "-c", self.HOST)
            self.assertEqual(list(map(int, out.split())), levels)

    def test_each_script_shows_its_own_warnings_once(self):
        host = f"""if True:
            from ctypes import CDLL, byref, c_char_p, c_double, c_uint8, c_void_p
            plugin = CDLL("{BUILD}/src/frei0r/vplang.so")
            plugin.f0r_init()
            plugin.f0r_construct.restype = c_void_p
            effect = c_void_p(plugin.f0r_construct(8, 8))
            for time, script in enumerate([b"a.vp", b"a.vp", b"b.vp", b"b.vp"]):
                plugin.f0r_set_param_value(effect, byref(c_char_p(script)), 0)
                pixels = (c_uint8 * 256)()
                plugin.f0r_update(effect, c_double(time), pixels, pixels)
            plugin.f0r_destruct(effect)"""
        for name in "a.vp", "b.vp":
            self.write(name, "img > main > img { p@img { p = 255 * (p.x / img.width); } }")
        _, said = self.host(sys.executable, "-c", host)
        self.assertEqual([line[:4] for line in said.splitlines() if "warning" in line], ["a.vp", "b.vp"])


class Making(CommandTest):
    def test_what_is_refused_leaves_the_old_file(self):
        old = self.folder / self.write("own.so", "old")
        for text, said in {
            "img > main > img { p@img { p = gian; } }": "s.vp:1:32: error",
            "img > main > img { p@img { p = <0,0,1>p; } }": "reads later frames",
            "import std; (stream)v > main > v { v > Reverse > v; }": "changes the timeline",
            "print(1);": "has 0 inputs",
            'import "own.so"; img > main > img { }': "own.so",
        }.items():
            _, err = self.vpi("--plugin", "frei0r", self.write("s.vp", text), "own.so", status=1)
            self.assertIn(said, err)
            self.assertEqual(old.read_text(), "old")

    def test_it_does_not_replace_what_it_reads(self):
        self.write("lib.so", "const k = 1;")
        self.write("s.vp", 'import "lib.so"; img > main > img { }')
        _, err = self.vpi("--plugin", "frei0r", "s.vp", "lib.so", status=1)
        self.assertIn("would replace the import lib.so", err)
        self.assertEqual((self.folder / "lib.so").read_text(), "const k = 1;")

    def test_usage(self):
        for arguments, said in {
            "--plugin ladspa s.vp s.so": "takes frei0r",
            "--plugin frei0r s.vp": "a name that ends in .so",
            "--plugin frei0r s.so s.vp": "a name that ends in .so",
            "--plugin frei0r s.vp s.so --float": "--float does not go with --plugin",
        }.items():
            self.assertIn(said, self.vpi(*arguments.split(), status=2)[1])
