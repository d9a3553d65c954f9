"""The simulator's counters as text, with a row for each line of source."""

import linecache
import os
from collections.abc import Mapping

Counts = Mapping[str, int]

# A heading, and the start of the names of the counters that it sums.
_COLUMNS = {
    "instructions": "instructions",
    "tensor": "tensor_instructions",
    "loads": "global_loads_",
    "stores": "global_stores_",
    "TMA": "tensor_copies",
    "sectors": "sectors",
    "shared": "shared_accesses",
    "conflicts": "bank_conflicts",
    "shuffles": "shuffles",
    "barriers": "barriers",
    "local": "local_accesses",
}


def _add_up(counts: Counts, prefix: str) -> int:
    return sum(count for name, count in counts.items() if name.startswith(prefix))


def format_table(lines: Mapping[tuple[str, int], Counts]) -> str:
    """Leaves out the rows and columns that are all zero."""
    places = [place for place, counts in lines.items() if counts["instructions"]]
    labels = [f"{os.path.basename(file)}:{line}" if line else "(none)" for file, line in places]
    columns = [["line", *labels, "total"]]
    for heading, prefix in _COLUMNS.items():
        counts = [_add_up(lines[place], prefix) for place in places]
        if any(counts):
            columns.append([heading, *(f"{n:,}" if n else "" for n in (*counts, sum(counts)))])
    aligned = [
        [(cell.rjust if number else cell.ljust)(max(map(len, column))) for cell in column]
        for number, column in enumerate(columns)
    ]
    sources = ["", *(linecache.getline(*place).strip() for place in places), ""]
    return "\n".join("  ".join(row).rstrip() for row in zip(*aligned, sources, strict=True))
