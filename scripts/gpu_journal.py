"""The results folder of the GPU check, to which each result is appended as it comes."""

import json
from pathlib import Path
from typing import NamedTuple

GOOD = ("ok", "skipped")


class Result(NamedTuple):
    # A step, or a test's node id.
    name: str
    verdict: str
    seconds: float
    detail: str = ""

    @property
    def is_test(self) -> bool:
        return "::" in self.name

    def __str__(self) -> str:
        lines = [f"  {line[:160]}" for line in self.detail.splitlines()]
        return "\n".join([f"{self.name}: {self.verdict} ({self.seconds:.0f} s)", *lines])


class Journal:
    """results.jsonl has every result, and results.txt all but those of the tests that are good."""

    def __init__(self, folder: Path) -> None:
        self.records, self.text = folder / "results.jsonl", folder / "results.txt"

    def add(self, result: Result) -> None:
        # The line break comes first, so that a line which a kill cut short spoils no other.
        with self.records.open("a") as file:
            file.write(f"\n{json.dumps(result._asdict())}")
        if not result.is_test or result.verdict not in GOOD:
            with self.text.open("a") as file:
                print(result, file=file)

    def read(self) -> list[Result]:
        results = []
        for line in self.records.read_text().splitlines() if self.records.exists() else ():
            try:
                results.append(Result(**json.loads(line)))
            except json.JSONDecodeError:
                continue
        return results

    def latest(self) -> dict[str, Result]:
        return {result.name: result for result in self.read()}
