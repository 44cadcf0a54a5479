"""From commit to the FCM request."""

import time

from stack import StackError

from ..delays import Delays
from ..delivery import STALL_TIMEOUT, settle_database, warm_up
from ..run import Figures, Run, labelled


def latency(run: Run) -> Figures:
    """From the commit timestamp, which precedes the commit's fsync, to the request's arrival."""
    figures, users = {}, min(run.rows, 10_000)
    with run.ours(log_arrivals=True) as system:
        system.add_users(users)
        warm_up(system, users)
        system.set_delivery(True)
        # The first is the JVM's warm-up for small batches, without which it takes a whole core.
        loads = ((None, 1000, 8, 8), ("idle", 20, 1, 1), ("1,000 a second", 1000, 8, 1))
        for label, rate, clients, length in loads:
            delays = Delays(system, users)
            delays.record(rate=rate, clients=clients, seconds=run.seconds * length)
            measured = delays.figures()
            figures |= labelled(label, measured) if label else {}
    return figures


def urgent(run: Run) -> Figures:
    """The same delay for 200 urgent rows a second, for as long as a million bulk rows drain."""
    figures, users, bulk = {}, run.scaled(250_000), run.scaled(1_000_000)
    with run.ours(log_arrivals=True) as system:
        system.add_users(users)
        warm_up(system, run.scaled(50_000))
        for latency_ms in run.fcm_latencies:
            category = f"news-{latency_ms}"
            system.emulator.set_latency(latency_ms)
            system.define_category(category, "lane => 'bulk'")
            system.record_rounds(bulk, users, category)
            settle_database(system)
            delays = Delays(system, users)
            system.set_delivery(True)
            started = moved_at = time.monotonic()
            delivered = 0
            while delivered < bulk:
                delays.record(rate=200, clients=2, seconds=1)
                earlier, delivered = delivered, max(delivered, delays.others_delivered())
                if delivered > earlier:
                    moved_at = time.monotonic()
                elif time.monotonic() - moved_at > STALL_TIMEOUT:
                    raise StackError(f"the bulk rows stalled at {delivered} of {bulk}")
            rate = {"bulk rate (a second)": bulk / (time.monotonic() - started)}
            figures |= labelled(f"FCM in {latency_ms} ms", delays.figures(bulk) | rate)
            system.set_delivery(False)
    return figures
