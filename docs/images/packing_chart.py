#!/usr/bin/env python3
"""Draws the README's chart, packing.svg, from the packing table in figures.md."""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

CHART = Path(__file__).with_name("packing.svg")
FIGURES = CHART.parent.parent / "figures.md"

# The table's columns for the point at which the tasks have asked for 100% of the GPUs.
OURS_COLUMN, PUBLISHED_COLUMN = 3, 4

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 720, 130, 690, 84, 17
LOWEST, HIGHEST = 86, 98
OURS, PUBLISHED = "#0969da", "#bc4c00"


class Row(NamedTuple):
    mix: str
    ours: float
    published: float


def read_rows(page: str) -> list[Row]:
    """Returns the rows of the first table under the heading Packing."""
    section = page[page.index("\n## Packing"):]
    table = section[section.index("\n|") + 1:].split("\n\n")[0]
    rows = [line.strip("|").split("|") for line in table.splitlines()[2:]]
    return [Row(cells[0].strip(" `*"), float(cells[OURS_COLUMN]), float(cells[PUBLISHED_COLUMN]))
            for cells in rows]


def x_of(percent: float) -> int:
    if not LOWEST <= percent <= HIGHEST:
        raise ValueError(f"{percent}% is off the axis, which runs from {LOWEST} to {HIGHEST}")
    return round(LEFT + (RIGHT - LEFT) * (percent - LOWEST) / (HIGHEST - LOWEST))


def text(x: int, y: int, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def our_mark(x: int, y: int) -> str:
    return f'<circle cx="{x}" cy="{y}" r="5" fill="{OURS}"/>'


def published_mark(x: int, y: int) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4" fill="#fff" stroke="{PUBLISHED}" stroke-width="2"/>'


def draw(rows: list[Row]) -> str:
    bottom = TOP + ROW_HEIGHT * len(rows)
    height = bottom + 44
    title = "GPUs allocated once the tasks have asked for all of them, on each openb mix"
    parts = [
        f"<title>{title}</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        text(20, 28, title, weight="bold"),
        our_mark(LEFT, 50), text(LEFT + 12, 54, "accelsched's default policy"),
        published_mark(LEFT + 240, 50), text(LEFT + 252, 54, "FGD, as its authors published"),
        text((LEFT + RIGHT) // 2, bottom + 32,
             f"Mean of 10 seeds. Higher is better. The axis starts at {LOWEST}%.", "middle"),
    ]
    for percent in range(LOWEST, HIGHEST + 1, 2):
        parts.append(f'<path d="M{x_of(percent)} {TOP - 12}V{bottom - 4}" stroke="#d8dee4"/>')
        parts.append(text(x_of(percent), bottom + 11, f"{percent}%", "middle"))
    for position, row in enumerate(rows):
        y = TOP + ROW_HEIGHT * position
        ours, published = x_of(row.ours), x_of(row.published)
        parts += [
            text(LEFT - 14, y + 4, row.mix, "end", "bold" if row.mix == "mean" else "normal"),
            f'<path d="M{published} {y}H{ours}" stroke="#8c959f" stroke-width="2"/>',
            published_mark(published, y),
            our_mark(ours, y),
        ]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" '
            'fill="#1f2328">\n' + "".join(f"  {part}\n" for part in parts) + "</svg>\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only test that it is up to date")
    is_check = parser.parse_args().check
    chart = draw(read_rows(FIGURES.read_text(encoding="utf-8")))
    if not is_check:
        CHART.write_text(chart, encoding="utf-8")
    elif CHART.read_text(encoding="utf-8") != chart:
        sys.exit(f"{CHART.name} does not show the table in {FIGURES.name}. Run {sys.argv[0]}.")


if __name__ == "__main__":
    main()
