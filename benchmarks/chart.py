"""A horizontal bar chart, as SVG."""

from collections.abc import Mapping
from html import escape

# The chart has no background, so these are middle tones that stand out from both white and black.
TEXT = "#737b85"
BAR = "#9aa4af"
ACCENT = "#2f81f7"

WIDTH = 640
LEFT = 130  # Room for the labels.
RIGHT = 70  # Room for the longest bar's value.
TOP = 34
ROW = 30
THICKNESS = 20


def percent_bars(title: str, percents: Mapping[str, float], highlighted: str) -> str:
    """One bar for each label, on a linear scale that the largest value fills."""
    height = TOP + ROW * len(percents)
    scale = (WIDTH - LEFT - RIGHT) / (max(percents.values()) or 1)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
        f' role="img" font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{TEXT}">',
        f"<title>{escape(title)}</title>",
        f'<text x="{LEFT}" y="18" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (label, percent) in enumerate(percents.items()):
        top, length = TOP + ROW * row, percent * scale
        baseline = top + THICKNESS - 5
        style, color = (f' fill="{ACCENT}" font-weight="bold"', ACCENT) if label == highlighted else ("", BAR)
        lines += [
            f'<text x="{LEFT - 10}" y="{baseline}" text-anchor="end"{style}>{escape(label)}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="{THICKNESS}" fill="{color}"/>',
            f'<text x="{LEFT + length + 8:.1f}" y="{baseline}"{style}>{percent:.1f}%</text>',
        ]
    return "\n".join([*lines, "</svg>", ""])
