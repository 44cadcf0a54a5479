"""The two logs, indexed for the checker."""

import collections
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from .journal import (
    EMULATOR_LOG,
    WRITERS_LOG,
    Cancel,
    Choice,
    Entry,
    Fault,
    Final,
    Journal,
    Move,
    Record,
    Setup,
    Step,
)

AnyStep = TypeVar("AnyStep", bound=Step)


@dataclass(frozen=True, slots=True)
class Request:
    at: float
    title: str
    token: str
    sender: str
    connection: int = 0
    answer: str = "ok"
    delivered: bool = True

    @classmethod
    def parse(cls, line: str) -> Self:
        fields = json.loads(line)
        title = fields["message"]["notification"]["title"]
        rest = (fields[name] for name in ("token", "project", "connection", "answer", "delivered"))
        return cls(fields["at_us"] / 1e6, title, *rest)


def in_force(steps: Sequence[AnyStep], start: float, end: float) -> list[AnyStep | None]:
    """Of successive changes to one value, those that may have held at some time in a span.

    None stands for the value before any change.
    """
    possible: list[AnyStep | None] = [None]
    for step in steps:
        if step.began > end:
            break
        if step.fate == "committed" and step.ended < start:
            possible = [step]
        elif step.fate != "rolled_back":
            possible.append(step)
    return possible


class Evidence:
    def __init__(self, entries: Iterable[Entry], requests: Iterable[Request]) -> None:
        self.records: dict[str, Record] = {}
        self.finals: dict[str, Final] = {}
        self.faults: list[Fault] = []
        self.cancels: dict[tuple[int, str], list[Cancel]] = collections.defaultdict(list)
        self.choices: dict[tuple[int, str], list[Choice]] = collections.defaultdict(list)
        self.moves: dict[str, list[Move]] = collections.defaultdict(list)
        self.tokens: dict[int, list[str]] = collections.defaultdict(list)
        for entry in entries:
            self._add(entry)
        self.requests = list(requests)
        self._requests_by_title: dict[str, list[Request]] = collections.defaultdict(list)
        for request in self.requests:
            self._requests_by_title[request.title].append(request)
        # A commit whose answer was lost took place if any part of it has left a trace.
        self._traced = {
            record.transaction
            for title, record in self.records.items()
            if record.fate == "unknown" and (title in self.finals or self.requests_of(record))
        }

    @classmethod
    def read(cls, folder: Path) -> Self:
        with (folder / EMULATOR_LOG).open() as log:
            return cls(Journal(folder / WRITERS_LOG), map(Request.parse, log))

    def requests_of(self, record: Record) -> list[Request]:
        return self._requests_by_title.get(record.title, [])

    def is_committed(self, step: Step) -> bool:
        traced = step.fate == "unknown" and step.transaction in self._traced
        return step.fate == "committed" or traced

    def rows(self) -> Iterable[tuple[Record, Final]]:
        return ((self.records[title], final) for title, final in self.finals.items())

    def may_have_chosen(self, record: Record, enabled: bool, by: float) -> bool:
        choices = in_force(self.choices[record.user, record.category], record.began, by)
        return any((choice is None or choice.enabled) == enabled for choice in choices)

    def _add(self, entry: Entry) -> None:
        match entry:
            case Setup():
                self.setup = entry
                for token, user in entry.devices.items():
                    self.tokens[user].append(token)
            case Record():
                self.records[entry.title] = entry
            case Cancel() if entry.found and entry.fate != "rolled_back":
                self.cancels[entry.user, entry.key].append(entry)
            case Choice():
                self.choices[entry.user, entry.category].append(entry)
            case Move():
                self.moves[entry.token].append(entry)
            case Fault():
                self.faults.append(entry)
            case Final():
                self.finals[entry.title] = entry
