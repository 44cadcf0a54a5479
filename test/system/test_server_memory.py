"""Memory does not grow with the number of rows that have passed through."""

from helpers import ready, record_many
from server_helpers import private_kb, worker
from stack import build, wait_until

ROUND = 50_000
ROUNDS = 20
WARM_ROUNDS = 5
# Eight bytes kept for each row after the warm-up would be 6 MB, and any allocation is larger.
ALLOWANCE_KB = 5000


def test_memory_stays_flat_over_a_million_rows(stack):
    settings = {"shared_buffers": "256MB", "max_wal_size": "2GB"}
    s = stack(broker=True, emulator={"log": "none"}, settings=settings)
    ready(s, users=1000)
    s.sql("SET synchronous_commit = off")
    sizes = []
    for number in range(ROUNDS):
        # Slow answers make the sender open all its connections, which is its largest size.
        s.emulator.set_latency(600 if number == 1 else 0)
        record_many(s, ROUND, key=str(number), users=1000)
        wait_until(lambda: not s.sql("SELECT id FROM notify_ext.work LIMIT 1"), "the round", 300)
        backends = s.sql("SELECT pid FROM pg_stat_activity WHERE usename = 'sender'")
        sizes.append(
            {
                "worker": private_kb(worker(s)),
                "sender": private_kb(s.sender.pid),
                "sender's backends": sum(private_kb(pid) for (pid,) in backends),
                "app's backend": private_kb(s.one("SELECT pg_backend_pid()")),
            }
        )
    print(*sizes, sep="\n")
    assert s.counts() == {"SENT": ROUND * ROUNDS}
    if build.option("NOTIFY_SANITIZE"):  # Sanitizers hold on to freed memory.
        return
    for name in sizes[0]:
        early = max(size[name] for size in sizes[:WARM_ROUNDS])
        late = min(size[name] for size in sizes[-3:])
        assert late - early < ALLOWANCE_KB, (name, [size[name] for size in sizes])
