"""The rules. Each reads the two logs alone, and yields a line for each breach."""

import collections
from collections.abc import Iterator

from .doubt import Doubt
from .evidence import Evidence, in_force
from .journal import Final, Record

MOST_LAPSES = 5
ACCEPTED = ("ok", "truncated-body")
COSTS_A_RETRY = (
    *("internal", "unavailable", "bad-gateway", "hang", "reset", "reset-stream", "refused-stream"),
    *("deliver-then-unavailable", "deliver-then-hang", "deliver-then-reset"),
)

Breaches = Iterator[str]


class Checker:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.doubt = Doubt(evidence)
        self._gone = {r.token for r in evidence.requests if r.answer == "unregistered"}
        self._capped: dict[tuple[int, str], list[tuple[Record, Final]]] = {}
        for record, final in evidence.rows():
            if record.category in evidence.setup.caps:
                self._capped.setdefault((record.user, record.category), []).append((record, final))

    def breaches(self) -> dict[str, list[str]]:
        """By rule, for the rules that were broken."""
        rules = (self.nothing_lost, self.true_reasons, self.no_rolled_back, self.right_user)
        rules += (self.within_caps, self.no_needless_repeat, self.one_for_each_key, self.wanted)
        return {rule.__name__: found for rule in rules if (found := list(rule()))}

    def nothing_lost(self) -> Breaches:
        """What was committed is finished, and if SENT has reached each device that it could."""
        evidence = self.evidence
        keys = {(record.user, record.key) for record, _ in evidence.rows()}
        for record in filter(evidence.is_committed, evidence.records.values()):
            final = evidence.finals.get(record.title)
            if final is None and (record.id or (record.user, record.key) not in keys):
                yield f"{record} has vanished"
        for record, final in evidence.rows():
            if final.finished_at is None:
                yield f"{final} is unfinished"
            elif final.status == "SENT":
                reached = {r.token for r in evidence.requests_of(record) if r.delivered}
                missed = set(evidence.tokens[record.user]) - reached - self._gone
                missed = {t for t in missed if not self._gave_up(record, final.finished_at, t)}
                if not reached or (missed and not self._was_stopped(record, final.finished_at)):
                    yield f"{final} did not reach {missed or 'any device'}"

    def true_reasons(self) -> Breaches:
        for record, final in self.evidence.rows():
            if final.finished_at is None or final.status == "SENT":
                continue
            requests = self.evidence.requests_of(record)
            if any(r.answer in ACCEPTED and not self.doubt.cause(r) for r in requests):
                yield f"{final} was accepted by FCM"
            elif not self._holds(final.reason or final.status, record, final.finished_at):
                yield f"{final} has no such reason: {record}"

    def no_rolled_back(self) -> Breaches:
        for record in self.evidence.records.values():
            traced = self.evidence.requests_of(record) or record.title in self.evidence.finals
            if record.fate == "rolled_back" and traced:
                yield f"{record} lived on"

    def right_user(self) -> Breaches:
        for request in self.evidence.requests:
            record = self.evidence.records[request.title]
            if self.evidence.setup.devices.get(request.token) == record.user:
                continue
            moves = in_force(self.evidence.moves[request.token], record.began, request.at)
            if not any(move and move.user == record.user for move in moves):
                yield f"{request} was meant for user {record.user}"

    def within_caps(self) -> Breaches:
        pushed = collections.Counter(
            (record.user, record.category)
            for record in self.evidence.records.values()
            if any(request.delivered for request in self.evidence.requests_of(record))
        )
        for (user, category), count in pushed.items():
            if count > self.evidence.setup.caps.get(category, count):
                yield f"user {user} got {count} of {category}"

    def no_needless_repeat(self) -> Breaches:
        for request, cause in self.doubt.repeats():
            if cause is None:
                yield f"{request} was sent again"

    def one_for_each_key(self) -> Breaches:
        """Each cancel frees the key for one more."""
        rows = collections.Counter((record.user, record.key) for record, _ in self.evidence.rows())
        for key, count in rows.items():
            if count > 1 + len(self.evidence.cancels.get(key, ())):
                yield f"{key} has {count} notifications"

    def wanted(self) -> Breaches:
        """Nothing goes out early, to a user who had opted out, or after a cancel in good time."""
        for record in self.evidence.records.values():
            if not (requests := self.evidence.requests_of(record)):
                continue
            due = record.send_at or 0
            cancels = self.evidence.cancels.get((record.user, record.key), ())
            if requests[0].at < due:
                yield f"{record} went out early"
            elif not self.evidence.may_have_chosen(record, True, requests[0].at):
                yield f"{record} went to a user who had opted out"
            elif any(
                c.fate == "committed" and record.ended <= c.began < c.ended < due for c in cancels
            ):
                yield f"{record} went out after its cancel"

    def _holds(self, reason: str, record: Record, at: float) -> bool:
        evidence = self.evidence
        tokens = evidence.tokens[record.user]
        match reason:
            case "OPTED_OUT":
                return evidence.may_have_chosen(record, False, at)
            case "EXPIRED":
                return record.expires_at is not None and record.expires_at <= at + 1e-6
            case "CANCELLED":
                cancels = evidence.cancels.get((record.user, record.key), ())
                return any(record.ended <= cancel.began <= at for cancel in cancels)
            case "NO_TOKEN":
                return self._gone.issuperset(tokens)
            case "RATE_LIMITED":
                rivals = self._capped.get((record.user, record.category), [])
                places = sum(r.began <= at and f.reason != reason for r, f in rivals)
                return places >= evidence.setup.caps.get(record.category, places + 1)
            case "DEAD":
                alive = [token for token in tokens if token not in self._gone]
                failed = bool(alive) and all(self._gave_up(record, at, token) for token in alive)
                return failed or self.doubt.lost_leases(record.began, at) >= MOST_LAPSES
        return False

    def _was_stopped(self, record: Record, at: float) -> bool:
        """Whether something came between its first device and the others."""
        stopped = any(self._holds(r, record, at) for r in ("OPTED_OUT", "EXPIRED", "CANCELLED"))
        return stopped or self.doubt.lost_leases(record.began, at) >= MOST_LAPSES

    def _gave_up(self, record: Record, at: float, token: str) -> bool:
        """Whether FCM refused the message for this device, or failed on every try."""
        requests = [r for r in self.evidence.requests_of(record) if r.token == token]
        if any(request.answer == "invalid-argument" for request in requests):
            return True
        failures = sum(request.answer in COSTS_A_RETRY for request in requests)
        unlogged = self.doubt.unlogged_failures(record.began, at) if failures else 0
        return failures + unlogged > self.evidence.setup.max_retries
