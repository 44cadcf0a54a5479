"""The faults. Each part of the stack has its own series, and the series run side by side."""

import contextlib
import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import psycopg

from stack import Kafka, Sender, Stack, StackError, wait_until
from stack.local import SENDER_ROLE
from stack.topics import Topics

from .journal import Fault, Journal
from .plan import LEASE, SENDERS, Plan
from .workload import APP_ROLE


@dataclass
class Scene:
    stack: Stack
    journal: Journal
    random: random.Random
    has_other_faults: bool
    name: str = ""

    @contextlib.contextmanager
    def fault(self, sender: str = "") -> Iterator[None]:
        began = time.time()
        yield
        self.journal.add(Fault(self.name, began, time.time(), sender))

    def any_sender(self) -> tuple[str, Sender]:
        name, sender = self.random.choice(list(zip(SENDERS, self.stack.senders, strict=True)))
        sender.wait_for_log("started as")
        if not sender.running:
            raise StackError(f"{name} ended by itself:\n{sender.log(True)[-3000:]}")
        return name, sender

    @property
    def kafka(self) -> Kafka:
        if self.stack.kafka is None:
            raise StackError(f"{self.name} needs a broker")
        return self.stack.kafka

    def any_topic(self) -> tuple[Topics, str]:
        topics = Topics(self.kafka.address)
        topic = self.random.choice((self.stack.urgent_topic, self.stack.bulk_topic))
        wait_until(lambda: topic in topics.partitions(), f"the relay to create {topic}", 120)
        return topics, topic

    def terminate(self, column: str, value: str) -> None:
        query = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {column} = %s"
        with self.stack.postgres.connect() as session, self.fault():
            wait_until(lambda: session.execute(query, [value]).rowcount, f"a backend of {value}")

    def answer(self, answers: Sequence[str], times: int, **options: object) -> None:
        with self.fault():
            for answer in answers:
                seed = self.random.randrange(1 << 30)
                self.stack.emulator.fail("live-*", answer, times, seed=seed, **options)


def kill_sender(scene: Scene) -> None:
    name, sender = scene.any_sender()
    with scene.fault(name):
        sender.kill()
        time.sleep(scene.random.uniform(0.5, 1))  # What it had written may still arrive.
    sender.start()


def freeze_sender(scene: Scene) -> None:
    name, sender = scene.any_sender()
    with scene.fault(name):
        sender.freeze()
        time.sleep(LEASE + scene.random.uniform(1, 2))
        sender.thaw()


def restart_sender(scene: Scene) -> None:
    """The group rebalances when it leaves, and again when it joins."""
    name, sender = scene.any_sender()
    with scene.fault(name):
        if sender.stop() != 0:
            if not (scene.has_other_faults and "gave up with" in sender.log(True)):
                raise StackError(f"{name} did not stop cleanly:\n{sender.log(True)[-3000:]}")
            scene.name = "kill_sender"  # Hangs and a crash used up its time, so it ended itself.
        time.sleep(scene.random.uniform(0, 1))
        sender.start()


def kill_broker(scene: Scene) -> None:
    with scene.fault():
        scene.kafka.restart()


def wipe_broker(scene: Scene) -> None:
    with scene.fault():
        scene.kafka.restart(wipe=True)


def freeze_broker(scene: Scene) -> None:
    with scene.fault():
        scene.kafka.freeze()
        time.sleep(scene.random.uniform(1, LEASE + 1))
        scene.kafka.thaw()


def delete_topic(scene: Scene) -> None:
    topics, topic = scene.any_topic()
    with scene.fault():
        topics.delete(topic)


def garbage_on_topic(scene: Scene) -> None:
    topics, topic = scene.any_topic()
    noise = [scene.random.randbytes(scene.random.randrange(200)) for _ in range(200)]
    odd = [None, b"", b"0", b"-1", b"9" * 30, b"9223372036854775807", b'{"id": 1}', bytes(100_000)]
    with scene.fault():
        topics.produce(topic, noise + odd)


def replay_on_topic(scene: Scene) -> None:
    """Ids near the newest: finished, being sent, not yet due, rolled back and not yet used."""
    topics, topic = scene.any_topic()

    def newest_id() -> int | None:
        with contextlib.suppress(psycopg.OperationalError), scene.stack.postgres.connect() as db:
            return db.execute("SELECT last_value FROM notify_ext.message_id").fetchall()[0][0]
        return None

    newest = wait_until(newest_id, "PostgreSQL", 120)
    ids = range(max(newest - 3000, 1), newest + 500)
    with scene.fault():
        topics.produce(topic, [b"%d" % each for each in (*ids, *ids)])


def crash_postgres(scene: Scene) -> None:
    with scene.fault():
        scene.stack.postgres.stop("immediate")
        time.sleep(scene.random.choice((0, LEASE)))
        scene.stack.postgres.start()


def terminate_worker(scene: Scene) -> None:
    scene.terminate("backend_type", "notify_ext relay")


def drop_sender_sessions(scene: Scene) -> None:
    scene.terminate("usename", SENDER_ROLE)


def drop_writer_sessions(scene: Scene) -> None:
    scene.terminate("usename", APP_ROLE)


def drop_fcm_connections(scene: Scene) -> None:
    with scene.fault():
        scene.stack.emulator.drop_connections()


def silence_fcm_connections(scene: Scene) -> None:
    with scene.fault():
        scene.stack.emulator.silence_connections()


def fcm_goaway(scene: Scene) -> None:
    with scene.fault():
        scene.stack.emulator.goaway()


def revoke_access_tokens(scene: Scene) -> None:
    with scene.fault():
        scene.stack.emulator.revoke_tokens()


def fcm_errors(scene: Scene) -> None:
    answers = ("internal", "bad-gateway", "deliver-then-unavailable", "truncated-body")
    scene.answer((*answers, "refused-stream", "reset-stream"), 20, probability=0.04)


def fcm_quota(scene: Scene) -> None:
    scene.answer(["quota-exceeded"], 30, probability=0.2, retry_after=1)


def fcm_outage(scene: Scene) -> None:
    """Enough failures in a row to make one sender hold its backlog."""
    scene.answer(["unavailable"], 60, project=scene.random.choice(SENDERS))


def fcm_resets(scene: Scene) -> None:
    scene.answer(("reset", "deliver-then-reset"), 1, probability=0.05)


def fcm_hangs(scene: Scene) -> None:
    scene.answer(("hang", "deliver-then-hang"), 5, probability=0.3)


Series = Sequence[Callable[[Scene], None]]

# The sender takes 15 s to give up on these, so they go first in a round.
SLOW_TO_HEAL = (fcm_hangs, silence_fcm_connections)
SCHEDULES: dict[str, Sequence[Series]] = {
    "none": [],
    "restarts": [[restart_sender] * 4],
    "all": [
        [kill_sender, kill_sender, freeze_sender, restart_sender],
        [kill_broker, wipe_broker, freeze_broker, delete_topic, garbage_on_topic, replay_on_topic],
        [crash_postgres, terminate_worker, drop_sender_sessions, drop_writer_sessions],
        [
            *SLOW_TO_HEAL,
            *(drop_fcm_connections, fcm_goaway, revoke_access_tokens),
            *(fcm_errors, fcm_quota, fcm_outage, fcm_resets),
        ],
    ],
}


class Troublemaker:
    """Goes through one series in a seeded order, and again for as long as there is work."""

    def __init__(self, series: Series, stack: Stack, plan: Plan, journal: Journal) -> None:
        self._series = series
        self._pause = plan.pause
        self._scene = Scene(stack, journal, plan.random(series[0].__name__), plan.faults == "all")

    def run(self, enough: Callable[[], bool], stop: threading.Event) -> None:
        scene = self._scene
        for round_number in itertools.count():
            order = scene.random.sample(self._series, len(self._series))
            for fault in sorted(order, key=lambda each: each not in SLOW_TO_HEAL):
                interrupted = stop.wait(self._pause * scene.random.uniform(0.5, 1.5))
                if interrupted or (round_number > 0 and enough()):
                    return
                scene.name = fault.__name__
                fault(scene)
