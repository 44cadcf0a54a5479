"""Which requests had an outcome that the database could not learn, and so may be repeated.

No allowance is pooled: each repeat needs a cause that touched the very request before it.
"""

import collections
from collections.abc import Iterator

from .evidence import Evidence, Request

REQUEST_TIMEOUT = 15
LOST_ANSWERS = ("deliver-then-unavailable", "deliver-then-hang", "deliver-then-reset")
HANGS = ("hang", "deliver-then-hang")
RESETS = ("reset", "deliver-then-reset")
CONNECTION_FAULTS = ("drop_fcm_connections", "silence_fcm_connections")
LEASE_FAULTS = ("kill_sender", "freeze_sender", "crash_postgres")


class Doubt:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._in_flight = evidence.setup.in_flight
        self._faults = [f for f in evidence.faults if f.name in CONNECTION_FAULTS + LEASE_FAULTS]
        self._silences = [f for f in self._faults if f.name == "silence_fcm_connections"]
        self._freezes = [f for f in self._faults if f.name == "freeze_sender"]
        self._resets = {r.connection: r.at for r in evidence.requests if r.answer in RESETS}

    def cause(self, request: Request) -> str | None:
        """Why the success of a delivered request may have gone unrecorded."""
        if request.answer in LOST_ANSWERS:
            return "fcm_resets" if request.answer in RESETS else "an error or a hang after the push"
        if abs(self._resets.get(request.connection, 0) - request.at) <= self._in_flight:
            return "fcm_resets"
        recorded_by = self._answered_at(request) + self._in_flight
        for fault in self._faults:
            # After a freeze or a crash, a sender goes on with rows whose leases have run out.
            grace = self._in_flight if fault.name in ("freeze_sender", "crash_postgres") else 0
            until = recorded_by if fault.name in LEASE_FAULTS else request.at + self._in_flight
            touched = fault.began <= until and request.at <= fault.ended + grace
            if touched and fault.sender in ("", request.sender):
                return fault.name
        return None

    def repeats(self) -> Iterator[tuple[Request, str | None]]:
        """One for each push that a device got again: the request that explains it, and how."""
        for record in self._evidence.records.values():
            by_token = collections.defaultdict(list)
            for request in self._evidence.requests_of(record):
                if request.delivered:
                    by_token[request.token].append(request)
            for first, *later in by_token.values():
                for request in later:
                    if self._left_after_thaw(request, first):
                        yield request, "freeze_sender"
                    else:
                        yield first, self.cause(first)
                        first = request

    def unlogged_failures(self, start: float, end: float) -> int:
        """The most tries in a span that can have failed without reaching the emulator."""
        start -= REQUEST_TIMEOUT
        cuts = [f.began for f in self._faults if f.name in CONNECTION_FAULTS]
        return sum(start <= at <= end for at in (*cuts, *self._resets.values()))

    def lost_leases(self, start: float, end: float) -> int:
        """A dropped session can lose a claim's reply, and with it a lease that sent nothing."""
        names = (*LEASE_FAULTS, "drop_sender_sessions")
        faults = self._evidence.faults
        return sum(f.name in names and f.began <= end and start <= f.ended for f in faults)

    def _answered_at(self, request: Request) -> float:
        """A notification's answers are recorded together, so it waits for its slowest device."""
        record = self._evidence.records[request.title]
        slowest = request.at
        tried: set[str] = set()
        for other in self._evidence.requests_of(record):
            # A device's first request may have queued for a connection.
            queued = other.token not in tried and 0 < other.at - request.at <= REQUEST_TIMEOUT
            tried.add(other.token)
            together = queued or abs(other.at - request.at) <= self._in_flight
            if other.sender == request.sender and together:
                slowest = max(slowest, other.at + (REQUEST_TIMEOUT if self._hung(other) else 0))
        if self._may_have_lost_a_sibling(request):
            return max(slowest, request.at + REQUEST_TIMEOUT)
        return slowest

    def _hung(self, request: Request) -> bool:
        silenced = any(f.began - self._in_flight <= request.at <= f.ended for f in self._silences)
        return silenced or request.answer in HANGS

    def _may_have_lost_a_sibling(self, request: Request) -> bool:
        """A silent connection takes requests without logging them."""
        if not any(
            -self._in_flight <= request.at - f.began <= REQUEST_TIMEOUT for f in self._silences
        ):
            return False
        record = self._evidence.records[request.title]
        tried = {r.token for r in self._evidence.requests_of(record) if r.at <= request.at + 0.1}
        return not tried.issuperset(self._evidence.tokens[record.user])

    def _left_after_thaw(self, request: Request, first: Request) -> bool:
        """A sender that wakes may still send what it held, which another has taken over."""
        return any(
            fault.sender == request.sender != first.sender
            and fault.began <= first.at
            and request.at <= fault.ended + self._in_flight
            for fault in self._freezes
        )
