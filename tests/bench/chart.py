"""Draws the ratios as a bar chart."""

import math
from html import escape
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 110, 170, 56, 22


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(words)}</text>'


def write(path: Path, rows: list[tuple[str, float, str]]) -> None:
    """Each row is a scene's name, its ratio and a label."""
    largest = max(ratio for _, ratio, _ in rows)
    step = math.ceil(largest / 10)
    scale = (WIDTH - LEFT - RIGHT) / largest
    bottom = TOP + ROW * len(rows)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(LEFT, 22, "Frame rate as a multiple of llvmpipe's", 'font-weight="bold"'),
    ]
    for tick in range(step, int(largest) + 1, step):
        lines.append(f'<path d="M{LEFT + tick * scale:.0f} {TOP - 4}V{bottom}" stroke="#ddd"/>')
        lines.append(text(LEFT + tick * scale, TOP - 10, f"{tick}×", 'text-anchor="middle" fill="#666"'))
    for index, (name, ratio, label) in enumerate(rows):
        y = TOP + ROW * index
        lines.append(text(LEFT - 8, y + 15, name, 'text-anchor="end"'))
        lines.append(f'<rect x="{LEFT}" y="{y + 3}" width="{ratio * scale:.1f}" height="{ROW - 6}" fill="#2a6fbb"/>')
        lines.append(text(LEFT + ratio * scale + 6, y + 15, label))
    path.write_text("\n".join([*lines, "</svg>\n"]), encoding="utf-8")
