"""Runs writers and three senders under a seeded schedule of faults, and checks the logs."""

import argparse
import dataclasses
import time

from stack import build
from stack.process import run_main

from .checker import Checker
from .evidence import Evidence
from .faults import SCHEDULES
from .plan import Plan
from .run import run
from .summary import Summary

SHOWN = 5


def main() -> int:
    parser = argparse.ArgumentParser(
        "make chaos ARGS=...",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=int, help="chooses the workload and the order of the faults")
    add("--size", type=int, help="the least number of notifications")
    add("--rate", type=int, help="calls of notify_record a second")
    add("--faults", choices=SCHEDULES, help="restarts means SIGTERM and rebalances alone")
    add("--pause", type=float, help="mean seconds between two faults of one part")
    add("--in-flight", type=float, help="seconds for which a request counts as in flight")
    add("--check-only", action="store_true", help="check the last run's logs again")
    parser.set_defaults(**dataclasses.asdict(Plan()))
    options = vars(parser.parse_args())
    check_only = options.pop("check_only")
    plan, folder = Plan(**options), build.folder() / "chaos"
    if min(plan.size, plan.rate) < 1 or min(plan.pause, plan.in_flight) < 0:
        parser.error("--size and --rate must be at least 1, and times must not be negative")

    if not check_only:
        print(f"{plan}\nThe logs go to {folder}")
        started = time.monotonic()
        run(plan, folder)
        print(f"Ran for {time.monotonic() - started:.0f} s")
    checker = Checker(Evidence.read(folder))
    print(Summary.of(checker))
    breaches = checker.breaches()
    for rule, found in breaches.items():
        print(f"BROKEN {rule}, {len(found):,} times:", *found[:SHOWN], sep="\n  ")
    print(f"{len(breaches)} rule(s) broken" if breaches else "Every rule held")
    return 1 if breaches else 0


if __name__ == "__main__":
    run_main(main)
