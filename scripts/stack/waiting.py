"""Waiting for a condition, and the error that the stack raises."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class StackError(Exception):
    """A part of the stack failed; the message is written for the user."""


def wait_until(
    condition: Callable[[], T], what: str | Callable[[], str] = "a condition", timeout: float = 30
) -> T:
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return result
