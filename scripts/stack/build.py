"""Where the build put things, and what it was configured with."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

from .waiting import StackError

ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def _ask(program: str, flag: str) -> str:
    return subprocess.check_output([program, f"--{flag}"], text=True).strip()


def _major(pg_config: str) -> int:
    return int(re.findall(r"\d+", _ask(pg_config, "version"))[0])


def _default_folder() -> Path:
    return ROOT / "build" / f"pg{_major('pg_config')}"


def folder() -> Path:
    """$NOTIFY_BUILD, or the folder that a plain `make` uses."""
    chosen = os.environ.get("NOTIFY_BUILD")
    return ROOT / chosen if chosen else _default_folder()


def major() -> int:
    """The version of the PostgreSQL that was built for."""
    return _major(option("PG_CONFIG"))


def older_folder() -> Path | None:
    """That of a plain `make`, if it is staged and is for an older PostgreSQL than this build."""
    if shutil.which("pg_config") and _major("pg_config") < major():
        return _default_folder() if (_default_folder() / "stage").exists() else None
    return None


def existing(path: Path) -> Path:
    if not path.exists():
        raise StackError(f"{path} is not built; run `make all stage`")
    return path


def program(name: str) -> Path:
    """$NOTIFY_SENDER names a sender from another build."""
    chosen = os.environ.get("NOTIFY_SENDER") if name == "notify-sender" else None
    return existing(Path(chosen) if chosen else folder() / "bin" / name)


def option(name: str) -> str:
    cache = existing(folder() / "CMakeCache.txt").read_text()
    found = re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)
    return found[1] if found else ""


def pg_config(flag: str) -> str:
    return _ask(option("PG_CONFIG"), flag)


def pg_program(name: str) -> Path:
    """A client program, such as psql, of the PostgreSQL that was built for."""
    return Path(pg_config("bindir")) / name


def sanitizer_runtime() -> list[str]:
    """What a program built without the sanitizer must preload before it can load our library."""
    if "address" not in option("NOTIFY_SANITIZE").split(","):
        return []
    names = ("libasan.so", "libstdc++.so")  # The runtime looks up __cxa_throw as it starts.
    compiler = option("CMAKE_CXX_COMPILER")
    return [
        subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()
        for name in names
    ]
