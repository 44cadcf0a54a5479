"""Runs the writers and the faults on a private stack, and leaves the logs in a folder."""

import concurrent.futures
import contextlib
import datetime
import shutil
import signal
import threading
from collections.abc import Callable
from pathlib import Path

from confluent_kafka import KafkaException

from stack import Stack, StackError, wait_until
from stack.logs import crash_restarts, sanitizer_reports
from stack.topics import Topics

from . import workload
from .faults import SCHEDULES, Troublemaker
from .journal import EMULATOR_LOG, WRITERS_LOG, Final, Journal
from .plan import LATENCY_MS, LEASE, MAX_RETRIES, SENDERS, WRITERS, Plan

DRAIN_TIMEOUT = 180

_FINALS = """
    SELECT id, title, status::text, reason::text, extract(epoch FROM finished_at)::float8,
           published_at IS NOT NULL
    FROM notify_outbox"""


def run(plan: Plan, folder: Path, sabotage: Callable[[Stack], None] | None = None) -> None:
    """Raises if a process came to harm. `sabotage` may alter the cluster before work begins."""
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("*.log"):
        old.unlink()
    journal = Journal(folder / WRITERS_LOG)
    # A process ends with the thread that started it, so the threads outlast the stack.
    with concurrent.futures.ThreadPoolExecutor(16) as threads, _new_stack(plan) as stack:
        try:
            workload.set_up(stack, plan, journal)
            if sabotage:
                sabotage(stack)
            _start_senders(stack)
            _work(stack, plan, journal, threads)
            _finish(stack, journal)
        finally:
            shutil.copy(stack.emulator.log_file, folder / EMULATOR_LOG)
            for name, log in stack.logs().items():
                (folder / f"{name}.log").write_text(log)
        for name, log in stack.logs().items():
            if harm := crash_restarts(log) + sanitizer_reports(log):
                raise StackError(f"{folder / name}.log: {harm[0]}")


def _new_stack(plan: Plan) -> Stack:
    hours_past_noon = datetime.datetime.now(datetime.UTC).hour - 12
    settings = {
        "notify_ext.time_zone": f"Etc/GMT{hours_past_noon:+}",  # No day ends during the run.
        "notify_ext.lease": f"{LEASE}s",
        "notify_ext.retry_base": "5ms" if plan.faults == "none" else "20ms",
        "notify_ext.max_retries": MAX_RETRIES,
    }
    emulator = {"projects": SENDERS, "latency_ms": LATENCY_MS}
    return Stack(broker=plan.broker, settings=settings, senders=0, emulator=emulator)


def _start_senders(stack: Stack) -> None:
    for project in SENDERS:
        stack.start_sender("--listen=off", credentials=[stack.emulator.credentials_for(project)])
    for sender in stack.senders:
        sender.wait_for_log("started as")
    if stack.kafka:
        topics = Topics(stack.kafka.address)

        def joined() -> bool:
            with contextlib.suppress(KafkaException):  # The coordinator may still be loading.
                return len(SENDERS) in topics.groups().values()
            return False

        wait_until(joined, "the senders to join their group", 60)


def _work(stack: Stack, plan: Plan, journal: Journal, threads: concurrent.futures.Executor) -> None:
    writers = [workload.Writer(number, stack, plan, journal) for number in range(WRITERS)]
    stop = threading.Event()

    def enough() -> bool:
        return sum(writer.committed for writer in writers) >= plan.size

    tasks = [threads.submit(writer.run, stop) for writer in writers]
    troubles = [
        threads.submit(Troublemaker(series, stack, plan, journal).run, enough, stop)
        for series in SCHEDULES[plan.faults]
    ]
    tasks += troubles
    try:
        while not (enough() and all(trouble.done() for trouble in troubles)):
            if any(task.done() and task.exception() for task in tasks) or stop.wait(0.05):
                break
    finally:
        stop.set()
        concurrent.futures.wait(tasks)
    for task in tasks:
        task.result()


def _finish(stack: Stack, journal: Journal) -> None:
    # The checker names whatever is left unfinished.
    with contextlib.suppress(TimeoutError):
        busy = """
            SELECT EXISTS (TABLE notify_ext.standby) OR EXISTS (TABLE notify_ext.work)"""
        writing = "SELECT count(*) FROM pg_stat_activity WHERE usename = %s"
        wait_until(lambda: not stack.one(writing, workload.APP_ROLE), "the last commit")
        wait_until(lambda: not stack.one(busy), "the outbox to drain", DRAIN_TIMEOUT)
    for sender in stack.senders:
        sender.wait_for_log("started as")
        sender.send_signal(signal.SIGTERM)
    for sender in stack.senders:
        if sender.wait() != 0:
            raise StackError(f"{sender.name} did not stop cleanly:\n{sender.log(True)[-3000:]}")
    journal.add(*(Final(*row) for row in stack.sql(_FINALS)))
