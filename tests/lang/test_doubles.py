"""The maths functions of doubles, against NumPy's long doubles, to the errors of docs/language.md."""

import itertools

import numpy as np

from tests.cli.harness import CommandTest

# In units of the last place.
ERRORS = {
    "x % y": (np.fmod, 0),
    "sqrt(x)": (np.sqrt, 0.5),
    "exp(x)": (np.exp, 1),
    "exp2(x)": (np.exp2, 1),
    "log(x)": (np.log, 1),
    "pow(x, y)": (np.power, 1),
    "radians(x)": (np.radians, 1),
    "degrees(x)": (np.degrees, 1),
    "hypot(x, y)": (np.hypot, 1.5),
    "log2(x)": (np.log2, 3),
    "log10(x)": (np.log10, 3),
    "sin(x)": (np.sin, 3),
    "cos(x)": (np.cos, 3),
    "atan(x)": (np.arctan, 3),
    "atan2(x, y)": (np.arctan2, 3),
    "sinh(x)": (np.sinh, 3),
    "cosh(x)": (np.cosh, 3),
    "tanh(x)": (np.tanh, 3),
    "asin(x)": (np.arcsin, 4),
    "acos(x)": (np.arccos, 4),
    "tan(x)": (np.tan, 4),
}
LARGEST_ANGLE = 1e8
SPECIAL = [0, 5e-324, 2.2250738585072014e-308, 0.5, 1, 2, 3, 1e300, 1.7976931348623157e308, np.inf, np.nan]


def arguments():
    count = 4000
    random = np.random.default_rng(1)
    spans = (-1.5, 1.5), (0.99, 1.01), (-30, 30), (-750, 750), (-LARGEST_ANGLE, LARGEST_ANGLE)
    x = np.concatenate(
        [
            random.integers(1 << 64, size=count, dtype=np.uint64).view(np.float64),
            *(random.uniform(*span, count) for span in spans),
            2 ** random.uniform(-60, 30, count),
            np.arange(count) * np.pi / 2,
        ]
    )
    y = random.permutation(x)
    y[::3] = random.uniform(-40, 40, len(y[::3]))
    y[1::6] = random.integers(-40, 40, len(y[1::6]))
    special = list(itertools.product([*SPECIAL, *np.negative(SPECIAL)], repeat=2))
    # libm may tell a signalling NaN from a quiet one.
    return np.nan_to_num(
        np.hstack([[x, y], np.transpose(special)]), nan=np.nan, posinf=np.inf, neginf=-np.inf
    )


class Doubles(CommandTest):
    def compute(self, *options):
        stores = " ".join(f"z[x.x, {k}] = {text};" for k, text in enumerate(ERRORS))
        body = f"(array)z[xs.size(0), {len(ERRORS)}]; (x, y)@(xs, ys) {{ {stores} }}"
        script = self.write("all.vp", f"{{(double array)xs, (double array)ys}} > main > z {{ {body} }}")
        self.vpi(*options, script, "x.npy", "y.npy", "z.npy")
        return np.load(self.folder / "z.npy")

    def setUp(self):
        super().setUp()
        self.x, self.y = arguments()
        np.save(self.folder / "x.npy", self.x)
        np.save(self.folder / "y.npy", self.y)

    def test_errors(self):
        for (text, (function, limit)), results in zip(ERRORS.items(), self.compute(), strict=True):
            with self.subTest(text), np.errstate(all="ignore"):
                far = (abs(self.x) > LARGEST_ANGLE) & np.isfinite(self.x) & (text[:4] in "sin( cos( tan(")
                x, y, got = self.x[~far], self.y[~far], results[~far]
                wanted = function(*np.longdouble([x, y][: function.nin]))
                rounded = wanted.astype(np.float64)
                finite, zero = np.isfinite(rounded), rounded == 0
                np.testing.assert_array_equal(got[~finite], rounded[~finite])
                np.testing.assert_array_equal(np.signbit(got[zero]), np.signbit(rounded[zero]))
                unit = np.spacing(np.minimum(abs(rounded[finite]), 1e308))
                errors = abs(got[finite] - wanted[finite]) / unit
                self.assertLessEqual(
                    errors.max(), limit, (x[finite][errors.argmax()], y[finite][errors.argmax()])
                )

    def test_every_tier_gives_the_same_bits(self):
        wanted = self.compute("--jit", "off").tobytes()
        for tier in "tcc", "cc":
            self.assertTrue(self.compute("--jit", tier, "--device", "cpu").tobytes() == wanted, tier)

    def test_powers_that_a_double_holds_are_exact(self):
        wrong = "pow(double(10), k) != p10 || log10(p10) != k"
        wrong += " || exp2(double(k)) != 1 << k || log2(double(1 << k)) != k"
        script = f"p10 = double(1); for (k = 0; k <= 22; k++) {{ bad += {wrong}; p10 *= 10; }} print(bad, k);"
        self.assertEqual(self.vpi(self.write("exact.vp", script))[0], "0 23\n")
