"""Runs a program on a pseudo-terminal, and shows what a user would see."""

import contextlib
import os
import pty
import subprocess
import termios
from collections.abc import Mapping

import pyte

from .process import Command, clean_environment
from .waiting import wait_until


class Terminal:
    """A context manager. `output` holds every byte that the program has written."""

    def __init__(
        self, command: Command, columns: int, rows: int, env: Mapping[str, str] | None = None
    ) -> None:
        self.screen = pyte.Screen(columns, rows)
        self.output = b""
        self._stream = pyte.ByteStream(self.screen)
        self._ours, self._theirs = pty.openpty()
        os.set_blocking(self._ours, False)
        self.resize(columns, rows)
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", "setsid", "--ctty", *command],
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            env={**clean_environment(), "TERM": "xterm", "NO_COLOR": "", **(env or {})},
        )

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    def resize(self, columns: int, rows: int) -> None:
        self.screen.resize(rows, columns)
        self.screen.reset()
        termios.tcsetwinsize(self._ours, (rows, columns))

    def type(self, keys: str) -> None:
        os.write(self._ours, keys.encode())

    def text(self) -> str:
        with contextlib.suppress(BlockingIOError):
            while chunk := os.read(self._ours, 65536):
                self.output += chunk
                self._stream.feed(chunk)
        rows = (self.screen.buffer[row] for row in range(self.screen.lines))
        columns = range(self.screen.columns)
        return "\n".join("".join(row[x].data for x in columns).rstrip() for row in rows)

    def wait_for(self, *texts: str) -> str:
        """Returns the screen once it shows them all."""

        def screen_if_ready() -> str:
            screen = self.text()
            return screen if all(text in screen for text in texts) else ""

        return wait_until(screen_if_ready, lambda: f"{texts} on the screen:\n{self.text()}")

    def wait(self) -> int:
        """For the program to end. Returns its exit status."""
        wait_until(lambda: (self.text(), self.process.poll())[1] is not None, "the program to end")
        self.text()
        return self.process.returncode

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self._theirs)[3] & termios.ECHO)
