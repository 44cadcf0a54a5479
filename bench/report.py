"""Results as text: medians, spread, ratios to the peer, and the targets."""

from .measures import MEASURES
from .results import Result, number
from .run import FULL_SIZE, OURS
from .targets import TARGETS


def print_heading(name: str) -> None:
    print(f"\n{name}: {MEASURES[name].take.__doc__}")


def _cell(result: Result, contender: str, label: str) -> str:
    if not (values := result.values(contender, label)):
        return ""
    spread = f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    return number(result.median(contender, label)) + spread


def _print_table(result: Result) -> None:
    peers = [name for name in result.runs if name != OURS and OURS in result.runs]
    table = [["", *result.runs, *("ratio" for _ in peers)]]
    for label in {label: None for runs in result.runs.values() for label in runs[0]}:
        ours, theirs = result.median(OURS, label), [result.median(peer, label) for peer in peers]
        ratios = [number(ours / each) if ours and each else "" for each in theirs]
        table.append([label, *(_cell(result, name, label) for name in result.runs), *ratios])
    first, *rest = (max(map(len, column)) for column in zip(*table, strict=True))
    for label, *cells in table:
        print("  ".join(["", label.ljust(first), *map(str.rjust, cells, rest)]).rstrip())


def print_result(name: str, result: Result) -> None:
    runs = max(map(len, result.runs.values()))
    size = "" if result.rows == FULL_SIZE else f"; sizes scaled by {result.rows / FULL_SIZE:g}"
    print(f"  {result.machine}; {f'median and range of {runs}' if runs > 1 else 'one run'}{size}")
    _print_table(result)
    for target in TARGETS:
        if target.measure == name and (value := target.value(result)) is not None:
            verdict = "holds " if target.holds(value) else "MISSED"
            print(f"  {verdict}  {target.label} is {number(value)}; {target.bound()}")
