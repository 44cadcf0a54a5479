"""The figures of every run, as --json keeps them."""

import json
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from stack import StackError

from .run import Figures


@dataclass
class Result:
    """Of one measure."""

    machine: str
    rows: int
    seconds: int
    hold: int
    runs: dict[str, list[Figures]]  # by contender

    def values(self, contender: str, label: str) -> list[float]:
        return [figures[label] for figures in self.runs.get(contender, []) if label in figures]

    def median(self, contender: str, label: str) -> float | None:
        values = self.values(contender, label)
        return statistics.median(values) if values else None


Results = dict[str, Result]


def load(path: Path) -> Results:
    try:
        return {name: Result(**each) for name, each in json.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise StackError(f"cannot read the benchmark's results from {path}: {error}") from None


def save(results: Results, path: Path) -> None:
    plain = {name: asdict(result) for name, result in results.items()}
    path.write_text(json.dumps(plain, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
