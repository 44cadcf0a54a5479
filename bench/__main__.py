"""Measures notify_ext and its peers, as in `make bench ARGS=drain`. See bench/README.md."""

import argparse
import contextlib
import os
import sys
import time
from pathlib import Path

from stack import StackError, build, cli
from stack.process import run_main

from . import chart, report, results
from .broker import Broker
from .measures import MEASURES
from .results import Result
from .run import DEBEZIUM, FULL_SIZE, OURS, RIVER, Run

HEADLINE, HEADLINE_SIZE = "drain", 150_000


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text)


def new_file(text: str) -> Path:
    if not Path(text).parent.is_dir() or Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in a folder that exists")
    return Path(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add, everyone = parser.add_argument, [OURS, RIVER, DEBEZIUM]
    names = f"all, or any of {', '.join(MEASURES)}"
    add("measures", nargs="*", help=f"{names}; by default {HEADLINE} at {HEADLINE_SIZE:,} rows")
    add("--contenders", nargs="+", choices=everyone, default=everyone, help="whom to run")
    add("--rows", type=positive, help=f"drain's backlog ({FULL_SIZE:,}); other sizes follow it")
    add("--seconds", type=positive, default=10, help="the length of each timed load (10)")
    add("--hold", type=positive, default=600, help="the seconds that a snapshot is held (600)")
    add("--fcm-latency", type=int, nargs="+", default=[0, 200], help="for drain and urgent (0 200)")
    add("--runs", type=positive, help="of each measure (3 of drain, record and audience, else 1)")
    add("--json", type=new_file, help="keep each run's figures here, beside other measures'")
    add("--load", type=existing_file, help="measure nothing, and report what --json kept here")
    add("--chart", type=new_file, help="draw the comparisons with the peers in this SVG file")
    cli.add_broker_argument(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - {"all", *MEASURES}:
        parser.error(f"no measure named {', '.join(unknown)}; choose {names}")
    if arguments.load and arguments.measures:
        parser.error("--load measures nothing, so name no measure with it")
    arguments.rows = arguments.rows or (FULL_SIZE if arguments.measures else HEADLINE_SIZE)
    if "all" in arguments.measures:
        arguments.measures = [
            name
            for name, measure in MEASURES.items()
            if set(measure.contenders) & set(arguments.contenders)
            and (arguments.broker or name != "relay")
        ]
    if not arguments.load:
        arguments.measures = arguments.measures or [HEADLINE]
    return arguments


def take(name: str, arguments: argparse.Namespace, broker: Broker) -> Result:
    measure, sizes = MEASURES[name], (arguments.rows, arguments.seconds, arguments.hold)
    runs = {each: [] for each in measure.contenders if each in arguments.contenders}
    if not runs:
        raise StackError(f"its contenders are {', '.join(measure.contenders)}")
    # Contenders take turns, so that a slow spell of the machine falls on them alike.
    for number in range(1, (arguments.runs or measure.runs) + 1):
        for contender, figures in runs.items():
            started = time.monotonic()
            run = Run(contender, broker, *sizes, arguments.fcm_latency)
            figures.append(measure.take(run))
            print(f"  run {number} of {contender} took {time.monotonic() - started:.0f} s")
    machine = f"{build.pg_config('version')}, {os.cpu_count()} cores"
    return Result(machine, *sizes, runs)


def main() -> int:
    arguments, failed = parse_arguments(), False
    source = arguments.load or arguments.json
    kept = results.load(source) if source and source.exists() else {}
    for name in MEASURES:
        if arguments.load and name in kept:
            report.print_heading(name)
            report.print_result(name, kept[name])
    with contextlib.closing(Broker(arguments.broker)) as broker:
        for name in arguments.measures:
            report.print_heading(name)
            try:
                kept[name] = take(name, arguments, broker)
            except (StackError, TimeoutError) as error:  # One must not cost the others.
                print(f"error: {name}: {error}", file=sys.stderr)
                failed = True
                continue
            report.print_result(name, kept[name])
            if arguments.json:
                results.save(kept, arguments.json)
    if arguments.chart:
        arguments.chart.write_text(chart.draw(kept), encoding="utf-8")
    return int(failed)


run_main(main)
