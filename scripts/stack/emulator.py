"""Runs notify-fcm-emulator, reads what it received and injects faults. See docs/emulator.md."""

from __future__ import annotations

import http.client
import json
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

START_TIMEOUT = 30
STOP_TIMEOUT = 10


class EmulatorError(RuntimeError):
    """The emulator did not start, stopped badly, or refused a control request."""


@dataclass(frozen=True)
class Request:
    """One send request. The compact log fills in only at_us, notify_id and delivered."""

    at_us: int
    notify_id: int | None
    delivered: bool
    project: str = ""
    token: str = ""
    connection: int = 0
    status: int = 0  # 0 if the answer has no HTTP status, such as a hang or a reset
    answer: str = ""
    error: str = ""  # why the emulator's own checks refused it
    message: Any = None

    @property
    def at(self) -> float:
        """Arrival, comparable with time.time()."""
        return self.at_us / 1e6

    @property
    def title(self) -> str | None:
        return self._block("notification").get("title")

    @property
    def body(self) -> str | None:
        return self._block("notification").get("body")

    @property
    def data(self) -> dict[str, str]:
        return self._block("data")

    def _block(self, name: str) -> dict[str, Any]:
        return (self.message or {}).get(name) or {}


def _to_id(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _from_json(line: bytes) -> Request:
    fields = json.loads(line)
    return Request(notify_id=_to_id(fields.pop("notify_id")), **fields)


def _from_compact(line: bytes) -> Request:
    at_us, notify_id, delivered = line.decode().split(" ")
    return Request(int(at_us), _to_id(notify_id), delivered == "1")


class Emulator:
    """One emulator on loopback. A restart keeps its ports, certificate, keys and log."""

    def __init__(
        self,
        bin_dir: Path,
        folder: Path,
        *,
        projects: Sequence[str] = ("demo-project",),
        latency_ms: int = 0,
        log: Literal["json", "compact", "none", "text"] = "json",
        port: int = 0,
    ) -> None:
        self.program = bin_dir / "notify-fcm-emulator"
        self.folder = folder
        self.projects = tuple(projects)
        self.log = log
        self.log_file = folder / "requests.log"
        self.ca_file = folder / "ca.pem"
        self.credentials = self.credentials_for(self.projects[0])
        self._latency_ms = latency_ms
        self._port = port
        self._control_port = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._log_lock = threading.Lock()
        self._log_offset = 0
        self._requests: list[Request] = []

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Returns once it accepts requests."""
        if self._process:
            return self
        self.folder.mkdir(parents=True, exist_ok=True)
        ready, errors = self.folder / "url", self.folder / "stderr.log"
        ready.unlink(missing_ok=True)
        command = [
            *("setpriv", "--pdeathsig=KILL"),  # It must not outlive us, even if we are killed.
            str(self.program),
            f"--dir={self.folder}",
            f"--port={self._port}",
            f"--control-port={self._control_port}",
            f"--latency={self._latency_ms}",
            f"--log={self.log}",
            f"--log-file={self.log_file}",
            *(f"--project={project}" for project in self.projects),
        ]
        with errors.open("wb") as output:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
            )
        try:
            deadline = time.monotonic() + START_TIMEOUT
            while not ready.exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise EmulatorError(f"the emulator did not start: {errors.read_text()}")
                time.sleep(0.01)
        except BaseException:
            process.kill()
            process.wait()
            raise
        self._process = process
        self._port = self._port_in("url")
        self._control_port = self._port_in("control-url")
        return self

    def stop(self) -> None:
        """Raises if the emulator had crashed, as its log would then be incomplete."""
        process, self._process = self._process, None
        if not process:
            return
        process.terminate()
        try:
            process.wait(STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        if process.returncode != 0:
            errors = (self.folder / "stderr.log").read_text()
            raise EmulatorError(f"the emulator ended with {process.returncode}: {errors}")

    @property
    def pid(self) -> int:
        if not self._process:
            raise EmulatorError("the emulator is not running")
        return self._process.pid

    @property
    def url(self) -> str:
        """For --fcm-url."""
        return f"https://127.0.0.1:{self._port}"

    @property
    def metadata_host(self) -> str:
        """For GCE_METADATA_HOST. The control API is on the same port."""
        return f"127.0.0.1:{self._control_port}"

    def credentials_for(self, project: str) -> Path:
        return self.folder / f"{project}.json"

    def requests(self) -> list[Request]:
        """Every send request so far, in order of arrival."""
        parse = {"json": _from_json, "compact": _from_compact}.get(self.log)
        if not parse:
            raise EmulatorError(f"log={self.log!r} cannot be read back; use 'json' or 'compact'")
        with self._log_lock, self.log_file.open("rb") as log:
            log.seek(self._log_offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self._requests.append(parse(line[:-1]))
                self._log_offset += len(line)
            return list(self._requests)

    def pushes(self) -> list[Request]:
        """The requests that a device would have got."""
        return [request for request in self.requests() if request.delivered]

    def stats(self) -> dict[str, Any]:
        """Keys: requests, delivered, unanswered, answers (a count by name), token_requests,
        tokens_issued, connections_open, connections_total, peak_streams, stream_limit_errors,
        in_flight, peak_in_flight, first_at_us, last_at_us."""
        return self._control("GET", "/stats")

    def reset_stats(self) -> None:
        self._control("DELETE", "/stats")

    def set_latency(self, ms: int) -> None:
        self._control("PUT", "/latency", ms=ms)
        self._latency_ms = ms

    def fail(
        self,
        token: str,
        answer: str,
        times: int | None = None,
        *,
        project: str | None = None,
        probability: float | None = None,
        seed: int | None = None,
        retry_after: int | None = None,
        retry_after_as_date: bool = False,
        latency_ms: int | None = None,
    ) -> None:
        """Gives `answer` to a token, a "prefix*" or "*". `--list-answers` prints the names."""
        self._control(
            "POST",
            "/rules",
            token=token,
            answer=answer,
            times=times,
            project=project,
            probability=probability,
            seed=seed,
            retry_after=retry_after,
            retry_after_as_date=retry_after_as_date,
            latency_ms=latency_ms,
        )

    def clear_rules(self) -> None:
        """Ends every fault set by fail() and fail_token_endpoint()."""
        self._control("DELETE", "/rules")

    def goaway(self) -> None:
        """Retires every connection gracefully: requests already taken are still answered."""
        self._control("POST", "/connections/goaway")

    def drop_connections(self) -> None:
        self._control("POST", "/connections/drop")

    def silence_connections(self) -> None:
        """Open connections stay open, but take and answer nothing. New ones work."""
        self._control("POST", "/connections/silence")

    def set_token_lifetime(self, seconds: int) -> None:
        """Applies to access tokens issued from now on."""
        self._control("PUT", "/access-tokens/lifetime", seconds=seconds)

    def revoke_tokens(self) -> None:
        self._control("DELETE", "/access-tokens")

    def fail_token_endpoint(self, answer: str, times: int | None = None) -> None:
        """Such as "invalid-grant", "unavailable", "id-token-only" or "hang"."""
        self._control("PUT", "/access-tokens/fault", answer=answer, times=times)

    def restore_token_endpoint(self) -> None:
        self._control("DELETE", "/access-tokens/fault")

    def rotate_key(self, project: str | None = None) -> Path:
        """Replaces the project's key file in place. The old key is refused from now on."""
        project = project or self.projects[0]
        self._control("POST", "/keys/rotate", project=project)
        return self.credentials_for(project)

    def _port_in(self, name: str) -> int:
        return int((self.folder / name).read_text().rsplit(":", 1)[1])

    def _control(self, method: str, path: str, **fields: object) -> dict[str, Any]:
        given = {name: value for name, value in fields.items() if value is not None}
        connection = http.client.HTTPConnection(self.metadata_host, timeout=30)
        try:
            connection.request(method, path, json.dumps(given).encode() if given else None)
            response = connection.getresponse()
            reply = json.load(response)
        finally:
            connection.close()
        if response.status != 200:
            raise EmulatorError(reply["error"])
        return reply
