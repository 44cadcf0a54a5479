"""Child processes and scratch folders that never outlive this program, however it ends."""

import atexit
import contextlib
import functools
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from .waiting import StackError, wait_until

Command = Sequence[str | Path]

_running: set["Process"] = set()


def exit_on_signals() -> None:
    """Makes SIGTERM and SIGHUP unwind the program as Ctrl-C does."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def run_main(main: Callable[[], int]) -> NoReturn:
    """Runs a command-line program so that an interrupt or a failure ends it tidily."""
    exit_on_signals()
    sys.stdout.reconfigure(line_buffering=True)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (StackError, TimeoutError) as error:
        sys.exit(f"error: {error}")


@functools.cache
def scratch_root() -> Path:
    """This program's temporary folder. Other users may pass through it, as the server's must."""
    root = Path(tempfile.mkdtemp(prefix="notify-"))
    root.chmod(0o711)
    # The janitor acts when its input closes, so it also covers our being killed outright.
    janitor = subprocess.Popen(
        ["sh", "-c", 'read -r _; rm -rf "$0" || { sleep 2; rm -rf "$0"; }', root],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def clean_up() -> None:
        for process in list(_running):
            process.kill()
        janitor.communicate()

    atexit.register(clean_up)
    return root


def scratch_folder(name: str) -> Path:
    return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=scratch_root()))


def clean_environment() -> dict[str, str]:
    """Our environment, less whatever could point a child at the user's own services."""
    theirs = ("PG", "NOTIFY_", "GOOGLE_", "GCE_", "KAFKA_")
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(theirs) and not name.lower().endswith("_proxy")
    }


class ReservedPort:
    """A loopback port that the kernel gives to nobody else, even while its server is down.

    Connections to it are refused until a server binds it with SO_REUSEADDR.
    """

    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.number: int = self._socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.number}"

    def close(self) -> None:
        self._socket.close()


class Process:
    """A program that can be started many times, and whose output goes to one log.

    Start it from the main thread: the kernel ends it when the thread that started it ends.
    """

    # Ends the program at once, together with any children.
    fatal_signal = signal.SIGKILL

    def __init__(self, name: str, log_path: Path) -> None:
        self.name = name
        self.log_path = log_path
        self.log_path.touch()
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    def spawn(
        self, command: Command, env: Mapping[str, str] | None = None, setpriv: Sequence[str] = ()
    ) -> None:
        if self.running:
            raise StackError(f"{self.name} is running already")
        self._log_start = self.log_path.stat().st_size
        with self.log_path.open("ab") as log:
            self._child = subprocess.Popen(
                ["setpriv", *setpriv, "--pdeathsig", self.fatal_signal.name[3:], *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.log_path.parent,
                env={**clean_environment(), **(env or {})},
                start_new_session=True,  # Ctrl-C at a psql prompt is not meant for it.
            )
        _running.add(self)

    @property
    def pid(self) -> int:
        if self._child is None:
            raise StackError(f"{self.name} was never started")
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def crashed(self) -> bool:
        """Whether its last run ended in a fault of its own, as opposed to a kill or an exit."""
        faults = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
        return self._child is not None and -(self._child.poll() or 0) in faults

    def log(self, this_run: bool = False) -> str:
        start = self._log_start if this_run else 0
        return self.log_path.read_bytes()[start:].decode(errors="replace")

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float = 60) -> None:
        """As wait_until, but gives up as soon as the program has ended."""

        def check() -> bool:
            ended = not self.running
            if condition():
                return True
            if ended:
                raise StackError(f"{self.name} ended before {what}:\n{self.log(True)[-3000:]}")
            return False

        wait_until(check, f"{self.name}: {what}", timeout)

    def wait_for_log(self, text: str, timeout: float = 60) -> None:
        self.wait_for(lambda: text in self.log(this_run=True), f"logging {text!r}", timeout)

    def send_signal(self, number: int) -> None:
        if self._child is not None:
            self._child.send_signal(number)

    def wait(self, timeout: float = 30) -> int | None:
        """Waits for the program to end, and returns its exit status."""
        if self._child is None:
            return None
        status = self._child.wait(timeout)
        _running.discard(self)
        return status

    def end_with(self, number: int, timeout: float = 30) -> int | None:
        self.send_signal(number)
        self.thaw()
        return self.wait(timeout)

    def stop(self, timeout: float = 30) -> int | None:
        return self.end_with(signal.SIGTERM, timeout)

    def kill(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.end_with(self.fatal_signal, timeout=10)
        self.end_with(signal.SIGKILL)

    def freeze(self) -> None:
        self.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.send_signal(signal.SIGCONT)
