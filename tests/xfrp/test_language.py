"""What modules mean, and what is said about faulty ones."""

import random
import re
from pathlib import Path

import numpy as np

from tests.xfrp.harness import EVERYWHERE, INTERPRETED, ModuleTest

# With n = 2147483647, m = -7 and x = 2.5, which come from the input so that nothing is folded.
VALUES = {
    "Int": {
        "n + 1": -(2**31),
        "(n + 1) / 2": -(2**30),
        "n * n": 1,
        "n + 1 < 0": 1,
        "(n + 1) / -1": -(2**31),
        "-(n + 1)": -(2**31),
        "abs(n + 1)": -(2**31),
        "m / 2": -3,
        "m % 3": -1,
        "m / (n - n)": 0,
        "m >> 1": -4,
        "n << 4 >> 4": -1,
        "1 << 40 + m": 2,
        "0xFFFFFFFF == -1": 1,
        "-2147483648 - m": -(2**31) + 7,
        "m * x": -17,
        "x * 1e20": 2**31 - 1,
        "floor(-x * 1e20)": -(2**31),
        "sqrt(-x)": 0,
        "m | 1 & 2 == 2": -7,
        "1 + 2 << 3 < 25 == 1": 1,
        "m - 2 - -3": -6,
        "m < 0 || m > 0 && False": 1,
        "1 + if m < 0 then 1 else 2 + 3": 2,
        "2 * if m > 0 then 1 else 2 + 3": 10,
        "if m then if m > 0 then 1 else 2 else 3": 2,
        "!m + ~m + (m ^ 1)": -2,
        "half(x * 3)": 3,
        "max(m, 3, 2) + round(x)": 6,
        "mod(m, 3)": 2,
        "sign(m) * 3 / 2": -1,
        "fma(n, 2, m)": -9,
    },
    "Float": {
        "m / 2": -3,
        "m / 2.": -3.5,
        "x % 2": 0.5,
        "mod(-x, 2) + sign(x) / 2 + fma(x, 2, m)": 0,
        "fract(x) + fract(m)": 0.5,
        "step(m, n) / 2 + smoothstep(2, 3, x)": 1,
        "exp2(m + 9) + log2(1 - m) + log10(x * 40)": 9,
        "round(degrees(asin(x - 2) + acos(x - 2) + atan(m + 8) + atan(x, -x)))": 270,
        "round(100 * radians(x * 72))": 314,
        "round(100 * sinh(x)) + round(100 * cosh(x)) + round(100 * tanh(m))": 1118,
        "n + 1": -(2**31),
        "(if m < 0 then 1 else 0.5) / 2": 0.5,
        "pow(x, 2) + .25e1": 8.75,
        "ONE / 2": 0.5,
    },
    "Bool": {"m": 1, "m & 256 & 0": 0, "x > 2 && true": 1},
    "Char": {"m": 249, "'A' + 1": 66, "'\\n'": 10},
}

HEAD = "module M in a@4: Int, k: Int out y: Int\n"
FAULTS = {
    "node y = z\nnode z = w + 1\nnode w = y": "4:10: error: this is a cycle: y -> z -> w -> y; read one",
    "node y = y + 1": "2:10: error: this is a cycle: y -> y;",
    "node y = 1\nnode u@2 = u[self - 1]": "3:12: error: this is a cycle: u -> u;",
    "func f(n: Int): Int = f(n)\nnode y = 1": "2:23: error: this is a cycle: f -> f; functions",
    "node speed = 1\nnode y = sped": "3:10: error: 'sped' is not defined; did you mean 'speed'?",
    "node y = sqr(k)": "2:10: error: there is no function 'sqr'; did you mean 'sqrt'?",
    "node y = print(k)": "2:10: error: there is no function 'print'",
    "node y = pow(k)": "2:10: error: 'pow' takes 2 arguments, but is given 1",
    "node y = atan(k, k, k)": "2:10: error: 'atan' takes 1 or 2 arguments, but is given 3",
    "node z = 1": "1:34: error: there is no node for the output 'y'",
    "node y = 1\nnode k = 2": "3:6: error: 'k' is defined twice",
    "node y = a": "2:10: error: 'a' is an array, so it needs an index",
    "node y = k[0]": "2:10: error: 'k' is a single value, so it takes no index",
    "node y = a[self]": "2:12: error: 'self' is the index in an array node",
    "const C = k\nnode y = C": "2:11: error: 'k' changes with time",
    "const C = 1\nnode y = C@last": "3:10: error: '@last' is for nodes and inputs",
    "node y: Float = 1": "2:6: error: 'y' is a single Float here, but the output is a single Int",
    "node y@3 = 1": "2:6: error: 'y' is an array of 3 Int here, but the output is a single Int",
    "node y = 1.5 & k": "2:14: error: '&' works on an Int, but is given a Float",
    "node y = a[0.5]": "2:12: error: an index is an Int",
    "node y = 1\nnode b: Bool = 0.5": "3:16: error: a Bool is needed here, but this is a Float",
    "node y = 1\nnode b@2-2 = 0": "3:9: error: the size of 'b' is 0, but must be from 1 to 268435456",
    "node y = 1\nnode b@65536*65536 = 0": "3:13: error: a size is made of integers",
    "node y = 1\nnode b@1/0 = 0": "3:9: error: a size is made of integers",
    "node y = 1\nnode b@k = 0": "3:8: error: a size is made of integers",
    "node y: Double = 1": "2:9: error: expected a type (Int, Float, Bool or Char), but found 'Double'",
    "node y = 2147483648": "2:10: error: this number does not fit in an Int",
    "node y = 1e99": "2:10: error: this number is too large for a Float",
    "node y = 12ab": "2:10: error: this is not a number",
    "node y = k $ 1": "2:12: error: this character has no meaning",
    "node y = if k then 1\n": "2:21: error: expected 'else', but the module ends here",
    "node y = (k\nnode z = *": "3:10: error: expected a value, but found '*'",
    "": "1:40: error: expected a definition",
    "node y = " + "(" * 5000: "error: nested too deeply: the limit is 1000",
    "node y = " + "k + " * 5000 + "k": "error: nested too deeply: the limit is 1000",
    "node y = 1\n" + "".join(f"node n{k} = 1\n" for k in range(10000)): "at most 10000 names",
}


def wrapped(number):
    return (number + 2**31) % 2**32 - 2**31


class RandomModule:
    """Nodes of mixed lengths that read each other in every way, and what they must print."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice
        self.lengths = [self.pick([0, 5, 5, 5, 70]) for _ in range(10)]
        self.reads = [[self.read(node) for _ in range(self.pick([1, 2, 3]))] for node in range(10)]
        self.outputs = sorted({self.pick(range(10)), 9})

    def read(self, node):
        last = node == 0 or self.pick([False, False, False, True])
        index = self.pick(
            ["self", "self", "self", "self - 1", "2 * self"] if self.lengths[node] else ["3", "9"]
        )
        return self.pick(range(10 if last else node)), index, last

    def heading(self, node):
        length = self.lengths[node]
        return f"n{node}@{length} with default({node + 1})" if length else f"n{node}"

    def text(self):
        lines = []
        for node, reads in enumerate(self.reads):
            terms = [
                f"n{other}{f'[{index}]' * (self.lengths[other] > 0)}{'@last' * last}"
                for other, index, last in reads
            ]
            value = " + 31 * ".join(["self" if self.lengths[node] else "1", *terms])
            lines.append(f"{self.pick(['node', 'gnode'])} init[{node % 3}] {self.heading(node)} = {value}")
        ports = ", ".join(f"{self.heading(node)}: Int" for node in self.outputs)
        return "\n".join([f"module Random in out {ports}", *reversed(lines)])

    def printed(self, ticks):
        before = [[node % 3] * (length or 1) for node, length in enumerate(self.lengths)]
        for _ in range(ticks):
            now = []
            for length, reads in zip(self.lengths, self.reads, strict=True):
                values = list(range(length)) or [1]
                for other, index, last in reads:
                    array = (before if last else now)[other]
                    for own in range(len(values)):
                        places = {"self": own, "self - 1": own - 1, "2 * self": 2 * own, "3": 3, "9": 9}
                        at = places[index] if self.lengths[other] else 0
                        values[own] += 31 * (array[at] if 0 <= at < len(array) else other + 1)
                now.append([wrapped(value) for value in values])
            yield " ".join(str(value) for node in self.outputs for value in now[node])
            before = now


class Language(ModuleTest):
    def test_arithmetic_is_that_of_c(self):
        cases = [(kind, text, value) for kind, table in VALUES.items() for text, value in table.items()]
        module = "module M in n: Int, m: Int, x: Float out "
        module += ", ".join(f"v{k}@1: {kind}" for k, (kind, _, _) in enumerate(cases))
        module += "".join(f"\ngnode v{k}@1 = {text}" for k, (_, text, _) in enumerate(cases))
        module += "\nfunc half(n: Int): Int = n / 2.0 const ONE: Float = 1"
        for way in EVERYWHERE:
            found = self.output(module, lines="2147483647 -7 2.5\n", on=way).split()
            for word, (kind, text, value) in zip(found, cases, strict=True):
                with self.subTest(text, type=kind, on=way):
                    self.assertEqual(np.float32(word) if kind == "Float" else int(word), value)

    def test_every_form(self):
        rows = np.random.default_rng(1).integers(-99, 99, (4, 12)).tolist()
        total, b, a_before, letter, expected = np.float32(-1.5), [5] * 12, [0] * 12, ord("a"), []
        for a in rows:
            b = [2 * [*a, 7][k + 1] + [-2, *b][k] + [*b, 15][k + 1] for k in range(12)]
            total = (total + np.float32(b[0] + b[11])) / np.float32(4)
            odd = [(b[5 * k] + [1, *a_before][k]) & 1 for k in range(3)]
            a_before, letter = a, letter + (2 if odd[0] else 6)
            expected += [total, *b, *odd, letter]
        lines = "".join(" ".join(map(str, [*a, 0.5])) + "\n" for a in rows)
        for way in EVERYWHERE:
            with self.subTest(way):
                found = self.run_file(Path(__file__).parent / "forms.xfrp", lines=lines, on=way).stdout
                self.assertEqual([np.float32(word) for word in found.split()], expected)

    def test_random_modules_match_a_model(self):
        for seed in range(30):
            module = RandomModule(seed)
            text, expected = module.text(), list(module.printed(4))
            for way in EVERYWHERE if seed < 1 else INTERPRETED:
                with self.subTest(text, on=way):
                    self.assertEqual(self.output(text, "--ticks=4", on=way).splitlines(), expected)

    def test_a_type_is_inferred_through_last(self):
        module = "module M in out y: Float node y = a / 2 node a = b@last + 1 node b = a@last + 0.5"
        self.assertEqual(self.output(module, "--ticks=3").split(), ["0.5", "0.75", "1.25"])

    def test_names_do_not_meet_those_of_vp(self):
        module = """module M in FRAME: Int out main: Int
            func range(PI: Int): Int = PI + 1  func clamp(n: Int): Int = 100 * n
            node init@2 = range(FRAME) + self  node print = clamp(init[1])  node main = print + PI"""
        self.assertEqual(self.output(module, lines="5\n"), "703\n")

    def test_long_chains(self):
        module = "module M in k: Int out n0: Int node n9000 = k" + " + k" * 900
        module += "".join(f" node n{k} = n{k + 1} + 1" for k in range(9000))
        self.assertEqual(self.output(module, lines="2\n"), "10802\n")

    def test_more_arrays_than_one_kernel_can_take(self):
        module = "module M in out n0@2: Int gnode n300@2 = self"
        module += "".join(f" gnode n{k}@2 = n{k + 1}[self] + n{k}[self]@last" for k in range(300))
        self.assertEqual(self.output(module, "--ticks=2"), "0 1\n0 301\n")

    def test_only_what_is_read_later_or_elsewhere_is_stored(self):
        module = """module M in a@9: Int out y@9: Int
            gnode index@9 = self % 3        gnode twice@9 = 2 * a[self]     gnode unused@4 = 1
            gnode sum@9 = twice[self] + sum[self]@last    gnode far@9 = sum[self] + twice[self]
            node y@9 = far[self + 1] + index[self]"""
        for options, blocks, stored in ((), 2, "far sum y"), (("--unfused",), 5, "far index sum twice y"):
            explained = self.output(module, "--explain", *options)
            self.assertEqual(explained.count("block: parallel"), blocks)
            self.assertEqual(sorted(re.findall(r"'(\w+)\[\]': stores", explained)), stored.split())

    def test_faults(self):
        for definitions, message in FAULTS.items():
            with self.subTest(definitions[:60]):
                self.assertIn(message, self.refusal(HEAD + definitions))
