import re

from tests.cli.harness import ROOT, CommandTest


class Usage(CommandTest):
    def test_version(self):
        self.assertRegex(self.vpi("--version")[0], r"\Avpi \d+\.\d+\.\d+\n\Z")

    def test_help_goes_to_standard_output_wherever_it_stands(self):
        out, err = self.vpi("missing.vp", "-h")
        self.assertTrue(out.startswith("usage: vpi"))
        self.assertEqual((out, err), (self.vpi("--help")[0], ""))

    def test_the_manual_has_the_same_options_as_the_help(self):
        manual = (ROOT / "docs/command.md").read_text(encoding="utf-8")
        in_help = re.findall(r"^  (-[-a-z]+)", self.vpi("--help")[0], re.MULTILINE)
        self.assertIn("--threads", in_help)
        self.assertEqual(in_help, re.findall(r"^\| `(-[-a-z]+)", manual, re.MULTILINE))

    def test_a_long_option_leaves_the_column_of_the_help_straight(self):
        self.assertIn("|passes\n" + " " * 25 + "print the generated code", self.vpi("--help")[0])

    def test_help_that_cannot_be_written_is_a_fault(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.vpi("--help", stdout=full, status=1)[1])

    def test_wrong_usage_exits_2(self):
        self.assertEqual(
            self.vpi("a.vp", "--thread", "2", status=2),
            ("", "vpi: unknown option '--thread'; did you mean '--threads'?\nTry 'vpi --help'.\n"),
        )

    def test_what_does_not_go_together_is_refused(self):
        for arguments, message in (
            (["in.mp4", "out.mp4"], "'in.mp4' is not a script"),
            (["in.mp4", "a.vp"], "'in.mp4' is not a script"),
            (["--check"], "--check needs a script"),
            (["in.mp4", "--preview"], "--preview needs a script"),
            (["-i", "a.vp", "--watch"], "--watch does not go with -i"),
            (["a.vp", "--preview", "--explain"], "--explain does not go with --preview"),
            (["-e", "p = 0", "a.png", "b.png", "--watch"], "--watch needs a script file"),
            (["a.vp", "-", "b.mp4", "--watch"], "cannot use '-'"),
        ):
            with self.subTest(arguments):
                self.assertIn(message, self.vpi(*arguments, status=2)[1])

    def test_a_script_is_known_by_its_name_or_first_line(self):
        for name, start in ("a.VP", ""), ("bare", ""), ("filter.v2", "#!/usr/bin/env vpi\n"), ("-odd.vp", ""):
            with self.subTest(name):
                self.assertEqual(self.vpi("--", self.write(name, start + "print(6 * 7);"))[0], "42\n")

    def test_a_string_parameter_takes_the_text_as_it_stands(self):
        self.write(
            "s.vp", 'const TITLE = "T"; main(label = "", other = TITLE, n = 0) { print(label, other, n); }'
        )
        for text in "2024-01-15", "hello", "007", "it's 5 o'clock // or so", '"a" b', "a=b", "":
            settings = [f"--set={name}={text}" for name in ("label", "other")]
            self.assertEqual(self.vpi("s.vp", *settings, "--set=n=9-2")[0], f"{text} {text} 7\n")
        self.assertEqual(self.vpi("s.vp", '--set=label="a\\"b"', "--set=other=TITLE")[0], 'a"b T 0\n')
