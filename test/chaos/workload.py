"""The app: its users and devices, and writers that commit, roll back and lose connections."""

import collections
import itertools
import threading
import time
from collections.abc import Callable, Iterator

import psycopg
from psycopg.types.json import Jsonb

from stack import Stack
from stack.postgres import Connection

from .journal import Cancel, Choice, Fate, Journal, Move, Record, Setup, Step
from .plan import MAX_RETRIES, WRITERS, Plan

APP_ROLE = "app"
CAPS = {"offer": 3}
# A user's devices, and how common each set is. The emulator answers by a token's first word.
HOUSEHOLDS = {
    ("live",): 50,
    ("live", "live"): 22,
    ("live", "live", "live", "live"): 6,
    ("live", "gone"): 10,
    ("live", "refusing"): 2,
    ("gone",): 3,
    ("refusing",): 1.5,
    ("failing",): 0.5,
    (): 5,
}
ANSWERS = {"gone": "unregistered", "refusing": "invalid-argument", "failing": "internal"}
# The few users who change their preferences, and hand devices to each other.
FICKLE_USERS = 40

_RECORD = """
    SELECT notify_record(r."user", category, key, title => title,
                         send_at => to_timestamp(send_at), expires_at => to_timestamp(expires_at))
    FROM jsonb_to_recordset(%s)
         r("user" int, category text, key text, title text, send_at float8, expires_at float8)"""


def set_up(stack: Stack, plan: Plan, journal: Journal) -> None:
    stack.sql(f"CREATE ROLE {APP_ROLE} LOGIN IN ROLE notify_app")
    stack.sql("SELECT notify_define_category('order', NULL)")
    stack.sql("SELECT notify_define_category('news', NULL, lane => 'bulk')")
    stack.sql("SELECT notify_define_category('offer', %s, lane => 'bulk')", CAPS["offer"])
    kinds = plan.random("devices").choices(list(HOUSEHOLDS), HOUSEHOLDS.values(), k=plan.users)
    devices = {
        f"{kind}-{user}-{number}": user
        for user, household in enumerate(kinds)
        for number, kind in enumerate(household)
    }
    register = """
        SELECT notify_register_device(value, key, (ARRAY['ios', 'android', 'web'])[1 + n %% 3])
        FROM jsonb_each_text(%s) WITH ORDINALITY d(key, value, n)"""
    stack.sql(register, Jsonb(devices))
    for kind, answer in ANSWERS.items():
        stack.emulator.fail(f"{kind}-*", answer)
    journal.add(Setup(devices, CAPS, MAX_RETRIES, plan.in_flight))


class Writer:
    """One connection of the app. `committed` counts the notifications that it knows it made."""

    def __init__(self, number: int, stack: Stack, plan: Plan, journal: Journal) -> None:
        self.committed = 0
        self._number = number
        self._postgres = stack.postgres
        self._plan = plan
        self._journal = journal
        self._random = plan.random(f"writer {number}")
        self._calls = 0
        self._names: Iterator[str] = (f"w{number}-{n}" for n in itertools.count())
        self._recent: collections.deque[Record] = collections.deque(maxlen=100)
        self._session: Connection | None = None
        self._steps: list[Step] = []

    def run(self, stop: threading.Event) -> None:
        started = time.monotonic()
        kinds = {self._record: 12, self._cancel: 3, self._choose: 1, self._move: 1}
        while not stop.wait(started + self._calls * WRITERS / self._plan.rate - time.monotonic()):
            try:
                if self._session is None or self._session.closed:
                    self._session = self._postgres.connect(APP_ROLE)
            except psycopg.OperationalError:
                stop.wait(0.05)
                continue
            self._transact(self._session, self._random.choices(list(kinds), kinds.values())[0])
        if self._session is not None:
            self._session.close()

    def _transact(self, session: Connection, work: Callable[[Connection], None]) -> None:
        self._steps, began = [], time.time()
        fate: Fate = "rolled_back"
        try:
            session.execute("BEGIN")
            work(session)
            ending = self._random.random()
            if ending < 0.15:
                session.execute("ROLLBACK")
            elif ending < 0.16:
                session.close()
            elif ending < 0.17:
                fate = "unknown"
                session.pgconn.send_query(b"COMMIT")
                session.close()
            else:
                fate = "unknown"
                session.execute("COMMIT")
                fate = "committed"
        except psycopg.OperationalError:
            if not session.broken:  # No call may fail for any other reason, a deadlock included.
                raise
        name, ended = next(self._names), time.time()
        for step in self._steps:
            step.transaction, step.began, step.ended = name, began, ended
            if step.fate != "rolled_back":
                step.fate = fate
            if isinstance(step, Record) and step.id and step.fate == "committed":
                self.committed += 1
                if step.category != "offer" and not step.key.startswith("contested"):
                    self._recent.append(step)
        self._journal.add(*self._steps)

    def _record(self, session: Connection) -> None:
        count = self._random.choice((1, 3, 10, 40))
        self._call(session, [self._new_record() for _ in range(count)])
        if self._random.random() < 0.1:
            session.execute("SAVEPOINT undone")
            undone = self._new_record()
            undone.fate = "rolled_back"
            self._call(session, [undone])
            session.execute("ROLLBACK TO undone")
        if self._random.random() < 0.6:  # Others meet its keys while it is open.
            time.sleep(min(count * WRITERS / self._plan.rate, 0.3))

    def _call(self, session: Connection, records: list[Record]) -> None:
        self._calls += len(records)
        self._steps += records
        ids = session.execute(_RECORD, [Jsonb([vars(record) for record in records])]).fetchall()
        for record, (notification,) in zip(records, ids, strict=True):
            record.id = notification

    def _new_record(self) -> Record:
        title, now, users = next(self._names), time.time(), self._plan.users
        kind = self._random.random()
        if kind < 0.05 and self._recent:
            earlier = self._random.choice(self._recent)
            return Record(title, earlier.user, earlier.category, earlier.key)
        if kind < 0.10:
            moment = int(now * 20) + self._random.randrange(2)
            return Record(title, moment % users, "order", f"contested-{moment}")
        if kind < 0.25:  # All writers work through the users together, so each cap is a race.
            user = (self._calls // 8 + self._random.randrange(5)) % users
            return Record(title, user, "offer", title)
        user = self._random.randrange(FICKLE_USERS if kind < 0.35 else users)
        record = Record(title, user, self._random.choice(("order", "news")), title)
        timing = self._random.random()
        if timing < 0.1:
            record.send_at = now + self._random.uniform(0, 1)
        elif timing < 0.12:
            record.expires_at = now + self._random.uniform(-0.1, 0.5)
        return record

    def _cancel(self, session: Connection) -> None:
        if not self._recent:
            return
        scheduled = [record for record in self._recent if (record.send_at or 0) > time.time()]
        target = self._random.choice([self._recent[-1], *scheduled[:1]])
        cancel = Cancel(target.user, target.key)
        self._steps.append(cancel)
        query = "SELECT notify_cancel(%s, %s)"
        [(cancel.found,)] = session.execute(query, [cancel.user, cancel.key])
        if self._random.random() < 0.3:
            again = Record(next(self._names), target.user, target.category, target.key)
            self._call(session, [again])

    # One writer makes all changes to a preference or a token, so their order is known.
    def _choose(self, session: Connection) -> None:
        user = self._random.randrange(self._number, FICKLE_USERS, WRITERS)
        choice = Choice(user, "news", self._random.random() < 0.3)
        self._steps.append(choice)
        query = "SELECT notify_set_preference(%s, %s, %s)"
        session.execute(query, [user, choice.category, choice.enabled])

    def _move(self, session: Connection) -> None:
        token = f"shared-{self._number}-{self._random.randrange(3)}"
        move = Move(token, self._random.randrange(FICKLE_USERS))
        self._steps.append(move)
        session.execute("SELECT notify_register_device(%s, %s, 'android')", [move.user, token])
