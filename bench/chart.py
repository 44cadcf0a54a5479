"""The comparisons with the peers as an SVG bar chart."""

from collections.abc import Iterator
from html import escape

from stack import StackError

from .delivery import RATE
from .measures.throughput import RELAY_CPU
from .results import Result, Results, number
from .run import DEBEZIUM, OURS, RIVER

NAMES = {OURS: "notify_ext", RIVER: "River", DEBEZIUM: "Debezium"}
CPU = "CPU, all (µs each)"
# Rates make the left column and CPU times the right one.
COLUMNS = {
    "A second (more is better)": (
        ("Delivered, FCM answering at once", "drain", f"FCM in 0 ms: {RATE}"),
        ("Delivered, FCM answering in 200 ms", "drain", f"FCM in 200 ms: {RATE}"),
        ("Recorded for a large audience", "audience", f"all: {RATE}"),
    ),
    "CPU time each, in µs (less is better)": (
        ("Delivered, FCM answering at once", "drain", f"FCM in 0 ms: {CPU}"),
        ("Delivered, FCM answering in 200 ms", "drain", f"FCM in 200 ms: {CPU}"),
        ("Relayed to Kafka", "relay", RELAY_CPU),
    ),
}
MARGIN, HEADING, PANEL_WIDTH, PANEL_HEIGHT = 20, 36, 390, 88
NAME_WIDTH, BAR_WIDTH, BAR_HEIGHT, BAR_STEP = 80, 220, 18, 24
# It has its own background, as a page's theme need not be the system's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.heading { font-size: 15px; font-weight: 600 }
.page { fill: #ffffff } .ours { fill: #0969da } .peer { fill: #8c959f }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .peer { fill: #6e7681 }
}
"""


def _text(x: float, y: float, text: str, style: str = "label") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(text)}</text>'


def _panel(x: int, y: int, title: str, result: Result, label: str) -> Iterator[str]:
    yield _text(x, y + 14, title)
    medians = {name: result.median(name, label) for name in result.runs}
    for row, (name, value) in enumerate(medians.items(), 1):
        top, length = y + row * BAR_STEP, BAR_WIDTH * value / max(medians.values())
        yield _text(x, top + 14, NAMES[name])
        yield (
            f'<rect x="{x + NAME_WIDTH}" y="{top}" width="{length:.0f}" height="{BAR_HEIGHT}" '
            f'rx="2" class="{"ours" if name == OURS else "peer"}"/>'
        )
        yield _text(x + NAME_WIDTH + length + 6, top + 14, number(value))


def draw(results: Results) -> str:
    """Leaves out what was not measured."""
    parts, rows = [], 0
    for column, (heading, panels) in enumerate(COLUMNS.items()):
        x = MARGIN + column * PANEL_WIDTH
        parts.append(_text(x, MARGIN + 14, heading, "heading"))
        measured = [
            (title, results[measure], label)
            for title, measure, label in panels
            if measure in results and results[measure].median(OURS, label)
        ]
        for row, panel in enumerate(measured):
            parts += _panel(x, MARGIN + HEADING + row * PANEL_HEIGHT, *panel)
        rows = max(rows, len(measured))
    if not rows:
        raise StackError("the chart needs the results of drain, audience or relay")
    width, height = MARGIN + len(COLUMNS) * PANEL_WIDTH, MARGIN + HEADING + rows * PANEL_HEIGHT
    size = f'width="{width}" height="{height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">',
        "<title>notify_ext beside its peers: rates and CPU times</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" {size} rx="6"/>',
    ]
    return "\n".join([*lines, *parts, "</svg>", ""])
