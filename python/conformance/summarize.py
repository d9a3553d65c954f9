"""Prints a row of counts for each test file, with a column for each `--outcomes` file given."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path


def count(path: str) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for test in map(json.loads, Path(path).read_text().splitlines()):
        file = Path(test["id"].partition("::")[0]).stem.removeprefix("test_")
        for row in (f"`{file}`", "all"):
            counts[row][test["outcome"]] += 1
    return counts


if __name__ == "__main__":
    runs = [count(path) for path in sys.argv[1:]]
    for row in sorted({row for run in runs for row in run}):
        cells = (
            " / ".join(str(run[row][outcome]) for outcome in ("passed", "failed", "skipped"))
            for run in runs
        )
        print("|", " | ".join([row, *cells]), "|")
