"""CPU time and memory of processes, from /proc."""

import contextlib
import os
import re
from pathlib import Path

from .contender import Contender

_TICKS = os.sysconf("SC_CLK_TCK")


def _stat(pid: int | str) -> list[str]:
    """The fields of /proc/PID/stat from the third on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def _cpu(fields: list[str]) -> float:
    """User and system time, with that of children that have ended."""
    return sum(map(int, fields[11:15])) / _TICKS


def _family_cpu(parent: int) -> float:
    total = _cpu(_stat(parent))
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (fields := _stat(entry.name))[1] == str(parent):
                total += _cpu(fields)
    return total


def cpu_seconds(contender: Contender) -> dict[str, float]:
    """So far, by part. The benchmark's own session is left out."""
    backends = contender.backends()
    parts = backends | contender.programs() | {"emulator": [contender.emulator.pid]}
    seconds = {name: sum(_cpu(_stat(pid)) for pid in pids) for name, pids in parts.items()}
    named = sum(seconds[name] for name in backends)
    ours = _cpu(_stat(contender.postgres.one("SELECT pg_backend_pid()")))
    return seconds | {"rest of PostgreSQL": _family_cpu(contender.postgres.pid) - named - ours}


def megabytes(pids: list[int], *fields: str) -> float:
    """The sum of these fields of smaps_rollup, such as Rss."""
    text = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    sizes = re.findall(rf"^(?:{'|'.join(fields)}): +(\d+) kB", text, re.MULTILINE)
    return sum(map(int, sizes)) * 1024 / 1e6
