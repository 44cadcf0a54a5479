"""Rate, CPU time and memory while a backlog drains."""

import contextlib
import time

from stack import StackError, wait_until

from .. import usage
from ..debezium import Debezium
from ..delivery import RATE, Delivery, Expected, drain_audience, drain_backlog, warm_up
from ..load import KEY, USER, pgbench
from ..notify_ext import record_call
from ..run import DEBEZIUM, OURS, Figures, Run, check, labelled

RELAY_CPU = "CPU, relay (µs each)"
# A sender keeps at most 9,600 requests in flight, so this holds it far below what a core can do.
SLOW_FCM_MS = 3000


def _warm_broker(run: Run) -> None:
    """Until its JVM has compiled its hot paths. Users with no device are the quickest to pass."""
    count = run.scaled(1_500_000)
    with run.ours() as system:
        system.record_audience(count, "warm-up")
        drain_backlog(system, Expected(count, unsent=count))
    run.broker.is_cold = False


def _drain(run: Run, latency_ms: int) -> Figures:
    if run.contender == OURS and run.broker.is_cold:
        _warm_broker(run)
    with run.start(latency_ms=latency_ms) as system:
        system.add_users(run.rows)
        warm_up(system, run.scaled(50_000))
        return drain_audience(system, run.rows, "backlog")


def drain(run: Run) -> Figures:
    """A backlog of one notification a user, from switching delivery on until all show as sent."""
    figures = {}
    for latency in run.fcm_latencies:
        figures |= labelled(f"FCM in {latency} ms", _drain(run, latency))
    return figures


def _debezium(run: Run) -> Figures:
    with run.broker.in_use() as broker, contextlib.ExitStack() as cleanup:
        peer = Debezium(broker, cleanup)
        for _ in range(2):  # until the JVM has compiled its hot paths
            peer.record(run.rows)
            peer.wait_until_relayed()
        before = usage.cpu_of(peer.processes())
        with peer.held():
            peer.record(run.rows)
        started = time.monotonic()
        peer.wait_until_relayed()
        rate = run.rows / (time.monotonic() - started)
        cpu = usage.cpu_each(before, usage.cpu_of(peer.processes()), run.rows)
        check("the count of Kafka messages", peer.relayed(), 3 * run.rows)
    parts = {f"CPU, {part} (µs each)": each for part, each in cpu.items()}
    return {RELAY_CPU: sum(cpu.values()), **parts, RATE: rate}


def relay(run: Run) -> Figures:
    """CPU time to bring a row to Kafka: in our worker, or in Connect and its walsender."""
    if not run.broker.choice:
        raise StackError("relay needs a broker")
    if run.contender == DEBEZIUM:
        return _debezium(run)
    return {RELAY_CPU: _drain(run, 0)["CPU, worker (µs each)"]}


def memory(run: Run) -> Figures:
    """Peak memory at 200 ms: 300 a minute, then 10,000 a second from a backlog of a million."""
    users, backlog = run.scaled(100_000), run.scaled(1_000_000)
    with run.ours(latency_ms=200, max_rate=10_000) as system:
        system.add_users(users)
        warm_up(system, 1)
        processes = system.backends(), system.programs()
        delivery = Delivery(system)
        system.set_delivery(True)
        with usage.peak_memory(*processes) as quiet:
            statement = f"SELECT {record_call(USER, KEY)}"
            load = pgbench(
                system.postgres, statement, users=users, clients=1, seconds=run.seconds, rate=5
            )
            delivery.wait(Expected(load.transactions))

        system.set_delivery(False)
        system.record_rounds(backlog, users, "orders")
        delivery, started = Delivery(system), time.monotonic()
        system.set_delivery(True)
        with usage.peak_memory(*processes) as busy:
            while delivery.emulator("delivered") < backlog:
                if time.monotonic() - started > 2 * run.seconds:
                    break
                time.sleep(0.1)
        rate = delivery.emulator("delivered") / (time.monotonic() - started)
        system.set_delivery(False)
        wait_until(lambda: not delivery.database("SENDING"), "the requests under way")
        delivery.wait(Expected(delivery.emulator("delivered")))
    return labelled("300 a minute", quiet) | labelled("10,000 a second", {RATE: rate, **busy})


def scaling(run: Run) -> Figures:
    """Rate with 1, 2 and 4 senders, with FCM so slow that its latency limits each of them."""
    figures, share = {}, run.scaled(50_000)
    with run.ours(latency_ms=SLOW_FCM_MS, partitions=12) as system:
        system.add_users(4 * share)
        for senders, label in ((1, "1 sender"), (2, "2 senders"), (4, "4 senders")):
            while len(system.stack.senders) < senders:
                system.add_sender()
            warm_up(system, senders * run.scaled(10_000))
            figures[f"{label}: {RATE}"] = drain_audience(system, senders * share, label)[RATE]
    return figures
