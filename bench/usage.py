"""CPU time and memory of processes, from /proc."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from .contender import Contender, Processes

_TICKS = os.sysconf("SC_CLK_TCK")
_SAMPLE_SECONDS = 0.05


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


def _machine_cpu() -> float:
    ticks = Path("/proc/stat").read_text().split()[1:9]
    user, nice, system, _idle, _iowait, *interrupts_and_steal = map(int, ticks)
    return (user + nice + system + sum(interrupts_and_steal)) / _TICKS


def cpu_of(parts: Processes) -> dict[str, float]:
    return {name: sum(_cpu(_stat(pid)) for pid in pids) for name, pids in parts.items()}


def cpu_seconds(contender: Contender) -> dict[str, float]:
    """So far: in all, and by part. The benchmark's own session is left out."""
    outside = cpu_of({**contender.programs(), "emulator": [contender.emulator.pid]})
    ours = _cpu(_stat(contender.postgres.one("SELECT pg_backend_pid()")))
    postgres = _family_cpu(contender.postgres.pid) - ours
    totals = {"all": sum(outside.values()) + postgres, **outside, "all of PostgreSQL": postgres}
    others = {"the rest of the machine": _machine_cpu() - totals["all"]}
    return totals | cpu_of(contender.backends()) | others


def cpu_each(before: dict[str, float], after: dict[str, float], count: int) -> dict[str, float]:
    """In microseconds."""
    return {part: max(after[part] - before[part], 0) * 1e6 / count for part in after}


def _megabytes(pids: list[int], field: str) -> float:
    text = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(map(int, re.findall(rf"^{field}:\s+(\d+) kB", text, re.MULTILINE))) * 1024 / 1e6


@contextlib.contextmanager
def peak_memory(backends: Processes, programs: Processes) -> Iterator[dict[str, float]]:
    """Fills in megabytes by label. A backend's figure leaves out shared memory and files."""
    watched = {f"{name}, private (MB)": (pids, "RssAnon") for name, pids in backends.items()}
    watched |= {f"{name}, resident (MB)": (pids, "VmRSS") for name, pids in programs.items()}
    peaks, done = dict.fromkeys(watched, 0.0), threading.Event()

    def sample() -> None:
        for label, (pids, field) in watched.items():
            peaks[label] = max(peaks[label], _megabytes(pids, field))

    def watch() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            sample()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
    sample()
