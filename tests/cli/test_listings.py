"""--emit and --explain, on the filter that docs/architecture.md follows."""

import re

from tests.cli.harness import ROOT, CommandTest

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
OPTIMISER = ROOT / "tests/lang/optimiser"
SECTION = PAGE.split("## A filter from source to C")[1].split("\n## ")[0]
SOURCE, IR, EXPLANATION, LOOPS, VECTORS, STRIPS = re.findall(r"^```\w*\n(.*?)^```", SECTION, re.M | re.S)


def unnumbered(text):
    return [
        re.sub(r"(%|\b[svt]|\b(?:img|across)\.|strips \+ )\d+", r"\1", line).strip()
        for line in text.splitlines()
    ]


class Listings(CommandTest):
    def assert_shows(self, wanted, *options):
        """The lines are there, in this order, whatever numbers their values have."""
        lines = iter(unnumbered(self.vpi(*options, self.write("two.vp", SOURCE))[0]))
        self.assertTrue(wanted.strip())
        for line in unnumbered(wanted):
            self.assertIn(line, lines)

    def test_the_ir(self):
        self.assert_shows(IR, "--emit=ir")

    def test_the_passes(self):
        text = """img > main > img {
            for (y = 0; y < img.height; y++) for (x = 0; x < img.width; x++) img[x, y] = x;
        }"""
        parts = re.split(
            r"^# after (\w+)\n", self.vpi("--emit=passes", self.write("a.vp", text))[0], flags=re.M
        )
        after = dict(zip(parts[1::2], parts[2::2], strict=True))
        self.assertEqual([after[name].count("block ") for name in ("simplify", "collapse")], [2, 1])
        self.assertEqual(after["planning"], self.vpi("--emit=ir", "a.vp")[0])
        self.assertNotIn("near", after)

    def test_each_pass_changes_its_example(self):
        for name, body in (
            ("near", "p@img { p.G = 255 * pow((p.R + p.G + p.B) / 765.0, 0.45); }"),
            ("regroup", "p@img { p.G = (3 * <-1,0>p.G + 5 * p.G + 3 * <1,0>p.G) / 11; }"),
            ("channels", "p@img { g = p.G / 2; p.R = g; p.B = g; }"),
            ("totals", "print(min(img.G), max(img.G));"),
        ):
            with self.subTest(name):
                script = self.write("a.vp", f"img > main > img {{ {body} }}")
                self.assertIn(f"# after {name}\n", self.vpi("--emit=passes", script)[0])

    def test_the_scripts_reach_their_vector_operations(self):
        for name, operations in (
            ("weighted_sums", {"dot_bytes"}),
            ("separable_sums", {"dot_bytes", "dot_shorts", "one_on", "evens"}),
            ("wide_products", {"dot_shorts"}),
            ("vector_indexes", {"low_pairs", "gather_near", "fetch_lane", "load_2nd", "load_4th", "store_2"}),
            ("mirrors", {"picked"}),
            ("vector_loops", {"padded"}),
            ("sliding_rows", {"fetch"}),
            ("histograms", {"add_each"}),
        ):
            with self.subTest(name):
                loops = self.vpi("--emit=loops", OPTIMISER / f"{name}.vp")[0]
                self.assertEqual(operations - set(re.findall(r"\w+", loops)), set())

    def test_divided_and_strided_columns_are_shuffles(self):
        for index, way in ("c.x / 2", "picked"), ("2 * c.x", "load_2nd"), ("4 * c.x", "load_4th"):
            text = f"{{(array)a, (array)b}} > main > b {{ c@b {{ c = a[{index}, c.y]; }} }}"
            loops = self.vpi("--emit=loops", self.write("a.vp", text))[0]
            self.assertEqual((way in loops, "gather" in loops), (True, False), index)

    def test_a_table_of_words_is_not_gathered_as_any_array_is(self):
        for byte, way in ("p.R", "entries_at"), ("(p.R + p.G) / 2", "gather_table"):
            self.assertIn(way, self.loops_of(f"p.G = pow({byte} / 255.0, 0.45) * p.B;"))

    def test_a_tall_search_is_seeded(self):
        text = """(image)scene[100, HEIGHT]; (image)wanted[48, 12];
            p@scene { p = 255 * random(p.x, p.y); }
            best = INT_MAX;
            (box)[wanted]w@scene {
                cost = 0;
                (a, b)@(w, wanted) { cost += abs(a.G - b.G); }
                if (cost < best) { best = cost; y = w.y; }
            }
            print(best, y);"""
        for height, seeded in (300, True), (100, False):
            script = self.write("a.vp", text.replace("HEIGHT", str(height)))
            self.assertEqual("seeded" in self.vpi("--jit=cc", "--device=cpu", "--stats", script)[1], seeded)

    def test_a_table_leaves_the_indentation_as_it_was(self):
        script = self.write(
            "a.vp", "img > main > img { p@img { p.G = 255 * pow((p.R + p.G + p.B) / 765.0, 0.45); } }"
        )
        code = self.vpi("--emit=c", script)[0]
        tables = re.findall(r"^( *)static [a-z ]*table\d+\[.*?^( *)};", code, re.M | re.S)
        self.assertTrue(tables)
        for opening, closing in tables:
            self.assertEqual(opening, closing)

    def test_a_rounded_mean_of_two_is_an_average(self):
        self.assertIn("average.u8", self.loops_of("p = (p + <1,0>p + 1) / 2;"))

    def test_small_nests_stay_in_the_loop_that_repeats_them(self):
        text = """(array)a > main > a {
            for (t = 0; t < 9000; t++) for (y = 0; y < COUNT; y++) for (x = 0; x < COUNT; x++) a[x, y] += t;
        }"""
        for count, collapsed in ("a.width", True), ("n", False):
            script = text.replace("COUNT", count).replace("{", "{ n = a[0, 0];", 1)
            self.assertEqual(
                "# after collapse" in self.vpi("--emit=passes", self.write("a.vp", script))[0], collapsed
            )

    def test_a_block_in_a_loop_is_one_kernel_whether_or_not_its_trips_fuse(self):
        text = """{a, b} > main > a {
            (list)layers = {a, b};
            for (k = 0; k < TRIPS; k++) (p, q)@(a, layers[k % 2]) { p = p / 2 + PIXEL; }
        }"""
        for trips, pixel, fused in (
            (5, "q", True),
            (5, "<1,0>q", True),
            (5, "<1,0>p", False),
            (100, "q", False),
            ("a.width", "q", False),
        ):
            script = self.write("a.vp", text.replace("TRIPS", str(trips)).replace("PIXEL", pixel))
            listing = self.vpi("--emit=ir", script)[0]
            self.assertEqual((listing.count(", kernel "), "# for" not in listing), (1, fused), (trips, pixel))

    def test_the_explanation(self):
        self.assert_shows(EXPLANATION, "--explain")

    def test_the_loop_ir(self):
        nodes = [
            line.strip().split("  ")[0] for line in LOOPS.splitlines() if not line.strip().startswith("loop")
        ]
        self.assert_shows("\n".join(nodes), "--emit=loops")

    def test_the_c(self):
        self.assert_shows(STRIPS + VECTORS, "--emit=c")

    def test_fixed_point_stays_in_16_bit_lanes(self):
        script = self.write("fixed.vp", "img > main > img { p@img { p = 200 * p * (p + 999) >> 16; } }")
        self.assertIn("high_product.u16", self.vpi("--emit=loops", script)[0])

    def test_libtcc_gets_a_product_and_a_sum_in_one_call(self):
        script = self.write("pair.vp", "(float array)a > main > a { c@a { c = c * c + 2; } }")
        self.assertIn("vp_row_product_plus_f32(strips", self.vpi("--emit=c", script)[0])

    def loops_of(self, body):
        script = self.write("one.vp", f"img > main > img {{ p@img {{ {body} }} }}")
        return self.vpi("--emit=loops", script)[0]

    def test_only_a_long_trip_is_fenced(self):
        window = "s = 0; for (j = -{0}; j <= {0}; j++) for (i = -{0}; i <= {0}; i++) s = s * 3 ^ <i,j>p.G;"
        self.assertIn("fence", self.loops_of(window.format(3) + "p = s & 255;"))
        self.assertNotIn("fence", self.loops_of("p = (p + <1,0>p) / 2;"))

    def test_a_light_curve_of_floats_is_looked_up(self):
        self.assertIn("look_up", self.loops_of("p = (p - 16) * 255 / 219.0;"))
        self.assertNotIn("look_up", self.loops_of("p = 255 - p;"))

    def test_a_square_is_a_product(self):
        self.assertIn("power", self.loops_of("p = pow(p.Y - p.x, 3);"))
        self.assertNotIn("power", self.loops_of("p = pow(p.Y - p.x, 2);"))

    def test_a_low_field_of_a_hash_needs_no_long_product(self):
        hashed = "p = (p.x + 9999 * p.y) * 0x9E3779B1 >> {} & 255;"
        self.assertIn("u64", self.loops_of(hashed.format(25)))
        self.assertNotIn("u64", self.loops_of(hashed.format(24)))
