"""Signs of harm in a log."""

import re

_CRASH = r"terminating any other active server processes|was terminated by signal (?:4|6|7|8|11)\b"
_SANITIZER = r"(?:ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: "


def _lines(pattern: str, log: str) -> list[str]:
    return [line for line in log.splitlines() if re.search(pattern, line)]


def crash_restarts(server_log: str) -> list[str]:
    return _lines(_CRASH, server_log)


def sanitizer_reports(log: str) -> list[str]:
    return _lines(_SANITIZER, log)
