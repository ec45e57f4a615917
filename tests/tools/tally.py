"""Counts the cases inside the test programs that meson ran, from its testlog.json."""

import json
import re
import sys
from collections import Counter
from pathlib import Path


def count_cases(result: str, output: str) -> Counter[str]:
    cases: Counter[str] = Counter()
    if ran := re.findall(r"^Ran (\d+) tests? in .*\n\n(.*)", output, re.MULTILINE):
        total, verdict = ran[-1]
        for kind, number in re.findall(r"(failures|errors|skipped)=(\d+)", verdict):
            cases["skipped" if kind == "skipped" else "failed"] += int(number)
        cases["passed"] = max(0, int(total) - cases["skipped"] - cases["failed"])
    else:
        for kind, label in ("passed", "PASSED "), ("failed", "FAILED "), ("skipped", "SKIPPED"):
            cases[kind] = sum(map(int, re.findall(rf"^\[  {label} \] (\d+) test", output, re.MULTILINE)))
    # A program that reports no cases, or no case that explains its crash or its skip, counts as one.
    whole = {"OK": "passed", "SKIP": "skipped"}.get(result, "failed")
    if cases.total() == 0 or (whole != "passed" and cases[whole] == 0):
        cases[whole] += 1
    return cases


def main(log: Path) -> None:
    cases: Counter[str] = Counter()
    for line in log.read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        cases += count_cases(test["result"], test.get("stdout", "") + "\n" + test.get("stderr", ""))
    skipped = f", {cases['skipped']} skipped" if cases["skipped"] else ""
    print(f"{cases['passed']} passed, {cases['failed']} failed{skipped}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
