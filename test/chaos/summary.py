"""The figures of a run."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from .checker import Checker


@dataclass(frozen=True)
class Summary:
    calls: Counter[str]
    endings: Counter[str]
    traffic: Counter[str]
    faults: Counter[str]
    repeats: Counter[str]

    @classmethod
    def of(cls, checker: Checker) -> Self:
        evidence = checker.evidence
        records = evidence.records.values()
        calls: Counter[str] = Counter(record.fate for record in records)
        calls["duplicate or contested"] = sum(r.fate == "committed" and not r.id for r in records)
        calls["promoted from standby"] = sum(not record.id for record, _ in evidence.rows())
        pushes = [request for request in evidence.requests if request.delivered]
        traffic = {
            "notifications": len(evidence.finals),
            "published to Kafka": sum(final.published for final in evidence.finals.values()),
            "requests": len(evidence.requests),
            "pushes": len(pushes),
            "pushes that a fault put in doubt": sum(bool(checker.doubt.cause(p)) for p in pushes),
        }
        return cls(
            calls,
            Counter(final.reason or final.status for final in evidence.finals.values()),
            Counter(traffic),
            Counter(fault.name for fault in evidence.faults),
            Counter(cause or "no cause" for _, cause in checker.doubt.repeats()),
        )

    def __str__(self) -> str:
        lines = []
        for heading, counts in vars(self).items():
            lines.append(f"{heading}:" if counts else f"{heading}: none")
            lines += [f"{count:>11,}  {name}" for name, count in counts.most_common()]
        return "\n".join(lines)
