"""Measures notify_ext on private stacks with fsync on, as in `make bench ARGS='drain --runs 1'`."""

import argparse
import json
import os
import statistics
from pathlib import Path

from stack import build, cli
from stack.process import run_main

from .contender import Contender
from .measures import MEASURES, Figures, Run
from .notify_ext import NotifyExt

CONTENDERS: dict[str, type[Contender]] = {"notify_ext": NotifyExt}


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("measures", nargs="*", default=list(MEASURES), help="what to measure")
    add("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS), help="whom to run")
    add("--rows", type=positive, default=500_000, help="the size of the backlog and the audience")
    add("--seconds", type=positive, default=10, help="the length of each timed load")
    add("--fcm-latency", type=int, nargs="+", default=[0, 200], help="for drain, in ms")
    add("--runs", type=positive, default=3, help="how often to repeat each measure")
    add("--json", type=Path, help="also write every run's figures to this file")
    cli.add_broker_argument(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - MEASURES.keys():
        parser.error(f"no measure named {', '.join(unknown)}; there are {', '.join(MEASURES)}")
    return arguments


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def print_figures(contender: str, runs: list[Figures]) -> None:
    print(f"  {contender}")
    for label in runs[0]:
        values = [figures[label] for figures in runs]
        spread = f"  ({number(min(values))} to {number(max(values))})" if len(runs) > 1 else ""
        print(f"    {label:<54}{number(statistics.median(values)):>9}{spread}")


def main() -> int:
    arguments = parse_arguments()
    print(f"{build.pg_config('version')}, {os.cpu_count()} cores; median of {arguments.runs}")
    results: dict[str, dict[str, list[Figures]]] = {}
    for name in arguments.measures:
        print(f"\n{name}: {MEASURES[name].__doc__}")
        runs = results[name] = {contender: [] for contender in arguments.contenders}
        # Contenders take turns, so that a slow spell of the machine falls on them alike.
        for _ in range(arguments.runs):
            for contender, figures in runs.items():
                sizes = arguments.rows, arguments.seconds, arguments.fcm_latency
                figures.append(MEASURES[name](Run(CONTENDERS[contender], arguments.broker, *sizes)))
        for contender, figures in runs.items():
            print_figures(contender, figures)
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n")
    return 0


run_main(main)
