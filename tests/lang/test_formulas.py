"""The maths functions that are made of others, against NumPy's doubles, to the errors of docs/language.md."""

import numpy as np

from tests.cli.harness import CommandTest

# In units of the last place.
ERRORS = {
    "asin": (np.arcsin, 4),
    "acos": (np.arccos, 4),
    "atan": (np.arctan, 2.5),
    "sinh": (np.sinh, 3),
    "cosh": (np.cosh, 3),
    "tanh": (np.tanh, 3),
    "exp2": (np.exp2, 1),
    "log2": (np.log2, 4),
    "log10": (np.log10, 4),
    "radians": (np.radians, 1),
    "degrees": (np.degrees, 1),
}


def arguments():
    spread = np.arange(0, 1 << 32, 4099, dtype=np.uint64).astype(np.uint32).view(np.float32)
    near = [np.linspace(low, high, 200_001) for low, high in ((-1.5, 1.5), (0.99, 1.01), (-90, 90))]
    return np.concatenate([spread, *near, [np.inf, -np.inf, np.nan, 1, -1]], dtype=np.float32)


class Formulas(CommandTest):
    def test_errors(self):
        x = arguments()
        np.save(self.folder / "x.npy", x)
        stores = " ".join(f"y[c.x, {k}] = {name}(c);" for k, name in enumerate(ERRORS))
        script = f"(array)x > main > y {{ (array)y[x.size(0), {len(ERRORS)}]; c@x {{ {stores} }} }}"
        self.vpi(self.write("all.vp", script), "x.npy", "y.npy")
        for (name, (function, limit)), got in zip(
            ERRORS.items(), np.load(self.folder / "y.npy"), strict=True
        ):
            with self.subTest(name), np.errstate(all="ignore"):
                wanted = function(x.astype(np.float64))
                rounded = wanted.astype(np.float32)
                finite = np.isfinite(rounded)
                np.testing.assert_array_equal(got[~finite], rounded[~finite])
                errors = abs(got[finite] - wanted[finite]) / np.spacing(abs(rounded[finite]))
                self.assertLessEqual(errors.max(), limit, x[finite][errors.argmax()])
