"""`make top-picture`: runs notify-top on a private stack under load, and saves it as SVG."""

import argparse
import html
import itertools
import random
import time
from collections.abc import Iterator
from pathlib import Path

import pyte

from stack import Stack, build, cli, wait_until
from stack.process import run_main
from stack.terminal import Terminal

COLUMNS, ROWS = 88, 28
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 20, 16
BACKGROUND, FAINT = "#14171c", "#8b949e"
COLOURS = {
    "default": "#dfe4ea",
    "green": "#57c46d",
    "brown": "#e0b341",
    "red": "#ff7b72",
    "cyan": "#56b6d8",
    "white": FAINT,
}
# Drawn as rectangles, since fonts leave gaps between them: (share of the height, opacity).
BLOCKS = {block: (n / 8, 1.0) for n, block in enumerate("▁▂▃▄▅▆▇█", 1)} | {"░": (1.0, 0.25)}
USERS = 50_000
SECONDS = 30

SETUP = f"""
    CREATE ROLE watcher LOGIN IN ROLE notify_monitor;
    SELECT notify_define_category('orders', NULL), notify_define_category('chat', NULL),
           notify_define_category('offers', NULL);
    SELECT count(notify_register_device(u, 'phone-' || u, 'android'))
    FROM generate_series(1, {USERS}) u WHERE u % 50 <> 0;
    SELECT count(notify_set_preference(u, 'offers', false)) FROM generate_series(1, {USERS}, 12) u;
"""
CAMPAIGN = """
    SELECT count(notify_record(u, 'offers', %s, 'An offer', campaign => %s))
    FROM generate_series(1, %s::int) u"""
TRAFFIC = """
    SELECT count(notify_record(ceil(random() * %s)::int, %s, gen_random_uuid()::text, 'Hello'))
    FROM generate_series(1, %s::int)"""
# The second at which each starts, its name and its audience.
CAMPAIGNS = [(0, "welcome-back", 2_500), (5, "spring-sale", USERS), (9, "free-shipping", 18_000)]


def run_load(stack: Stack, top: Terminal) -> None:
    waiting = list(CAMPAIGNS)
    began = time.monotonic()
    while (elapsed := time.monotonic() - began) < SECONDS:
        if waiting and elapsed >= waiting[0][0]:
            _, name, audience = waiting.pop(0)
            stack.sql(CAMPAIGN, name, name, audience)
        stack.sql(TRAFFIC, USERS, "orders", random.randint(0, 3))
        stack.sql(TRAFFIC, USERS, "chat", random.randint(0, 14))
        top.text()
        time.sleep(0.1)


def shapes(screen: pyte.Screen) -> Iterator[str]:
    for row in range(screen.lines):
        top = MARGIN + row * CELL_HEIGHT
        cells = [(MARGIN + x * CELL_WIDTH, screen.buffer[row][x]) for x in range(screen.columns)]
        runs = itertools.groupby(
            cells,
            lambda each: (each[1].fg, each[1].bold, BLOCKS.get(each[1].data), each[1].data == " "),
        )
        for (colour, bold, block, blank), run in runs:
            places, marks = zip(*run, strict=True)
            common = f'x="{places[0]}" fill="{COLOURS[colour]}"'
            if block:
                height = block[0] * 14
                yield (
                    f'<rect {common} y="{top + 17 - height:g}" height="{height:g}" '
                    f'width="{len(marks) * CELL_WIDTH}" opacity="{block[1]:g}"/>'
                )
            elif not blank:  # word by word, so that the columns hold in any font
                word = html.escape("".join(mark.data for mark in marks))
                weight = ' font-weight="bold"' if bold else ""
                yield f'<text {common} y="{top + 15}"{weight}>{word}</text>'


def picture(output: bytes) -> str:
    screen = pyte.Screen(COLUMNS, ROWS)
    # pyte has no faint text, so that borrows a colour which notify-top does not use.
    pyte.ByteStream(screen).feed(output.replace(b"\033[2m", b"\033[37m"))
    rows_used = len("\n".join(screen.display).rstrip().splitlines())
    width, height = 2 * MARGIN + COLUMNS * CELL_WIDTH, 2 * MARGIN + rows_used * CELL_HEIGHT
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-size="15" '
            'shape-rendering="crispEdges" font-family="DejaVu Sans Mono, Menlo, monospace">',
            "<title>notify-top: health, lanes, outcomes and campaigns</title>",
            f'<rect width="{width}" height="{height}" fill="{BACKGROUND}"/>',
            *shapes(screen),
            "</svg>\n",
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    cli.add_broker_argument(parser)
    parser.add_argument("--output", type=Path, default=build.ROOT / "docs/notify-top.svg")
    arguments = parser.parse_args()
    options = {"database": "shop", "senders": 0, "emulator": {"log": "none", "latency_ms": 30}}
    with cli.make_stack(arguments.broker, "picture", **options) as stack:
        stack.sql(SETUP)
        stack.start_sender(max_rate=2000)
        wait_until(lambda: stack.one("SELECT bool_and(ok) FROM notify_health"), "the pipeline")
        command = [build.program("notify-top"), "--database", stack.postgres.conninfo("watcher")]
        with Terminal(command, COLUMNS, ROWS) as top:
            run_load(stack, top)
            print(top.wait_for("all ok", *(name for _, name, _ in CAMPAIGNS)))
            arguments.output.write_text(picture(top.output))
    return 0


if __name__ == "__main__":
    run_main(main)
