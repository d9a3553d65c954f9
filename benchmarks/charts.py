"""Draws ratios as bars, in SVG, so that an offline machine needs no plotting library."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

ROW = 20
LABELS = 400
# The width of a ratio of 1. Bars are cut at LONGEST.
UNIT = 250
LONGEST = 2.0


class Bar(NamedTuple):
    label: str
    ratio: float
    goal: float


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(content)}</text>'


def draw(title: str, bars: Sequence[Bar]) -> str:
    width, height = LABELS + LONGEST * UNIT + 60, ROW * (len(bars) + 4)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, ROW, title),
        text(10, 2 * ROW, "Shorter is better. The grey line is the peer, and a tick is the goal."),
        f'<path d="M{LABELS + UNIT} {2.5 * ROW} V{height - ROW}" stroke="#aaa"/>',
    ]
    for number, (label, ratio, goal) in enumerate(bars):
        top, length = ROW * (number + 3), UNIT * min(ratio, LONGEST)
        colour = "#3b7dbf" if ratio <= goal else "#e0812f"
        parts += [
            text(LABELS - 8, top + 11, label, "end"),
            f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="14" fill="{colour}"/>',
            f'<path d="M{LABELS + UNIT * goal:.1f} {top - 2} v18" stroke="black"/>',
            text(width - 10, top + 11, f"{ratio:.2f}", "end"),
        ]
    return "\n".join([*parts, "</svg>\n"])
