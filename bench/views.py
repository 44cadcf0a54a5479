"""What the views cost beside a long history, and beside a large backlog too."""

import argparse
import statistics
from pathlib import Path

from stack import Stack
from stack.process import run_main

SETTINGS = {
    "notify_ext.enabled": False,
    "shared_buffers": "512MB",
    "max_wal_size": "4GB",
    "autovacuum": False,
    "max_parallel_workers_per_gather": 0,  # so that one process does all the work
}
# Written straight into the tables: ten categories, a thousand campaigns and 400 days of hours.
HISTORY = [
    "SELECT notify_define_category('c' || n, NULL) FROM generate_series(1, 10) n",
    """INSERT INTO notify_ext.message
           (id, created_at, due_at, category_id, silent, key_digest, user_id, event_key, campaign)
       SELECT n, now(), now(), 1, false, (SELECT notify_ext.key_digest('k')),
              (1000000000 + n)::text, 'k', ''
       FROM generate_series(1, {rows}) n""",
    """INSERT INTO notify_ext.outcome
           (id, finished_at, category_id, version, attempts, status, reason)
       SELECT n, now(), 1, 3, 1, 's', '' FROM generate_series(1, {rows}) n""",
    "SELECT setval('notify_ext.message_id', {rows})",
    """INSERT INTO notify_ext.tally_hour
       SELECT date_trunc('hour', now()) - n * interval '1 hour', c, 's', '', 100, 100, 1
       FROM generate_series(0, 399 * 24) n, generate_series(1, 10) c""",
    """INSERT INTO notify_ext.tally_total
       SELECT 'old ' || n, 1, 's', '', {rows} / 1000, now(), now()
       FROM generate_series(1, 1000) n""",
]
BACKLOG = """
    SELECT count(notify_record(n, 'c1', 'k', 'Title', campaign => 'new'))
    FROM generate_series(1, %s::int) n"""
QUERIES = {
    "notify_health": "TABLE notify_health",
    "notify_status": "TABLE notify_status",
    "notify_lanes": "TABLE notify_lanes",
    "notify_campaigns": "TABLE notify_campaigns",
    "notify_stats, one day": "SELECT * FROM notify_stats WHERE hour > now() - interval '1 day'",
    "notify_explain": "SELECT * FROM notify_explain(1000000007, 'k')",
    "upkeep with nothing to do": "SELECT notify_ext.tidy()",
}


def cpu_ms(stack: Stack, query: str) -> float:
    """The server's, as the median of five."""
    counters = Path(f"/proc/{stack.one('SELECT pg_backend_pid()')}/schedstat")
    runs = []
    for _ in range(5):
        before = int(counters.read_text().split()[0])
        stack.sql(query)
        stack.sql("SELECT")  # the kernel brings the count up to date when the process waits
        runs.append(int(counters.read_text().split()[0]) - before)
    return statistics.median(runs) / 1e6


def measure(stack: Stack, title: str) -> None:
    stack.sql("ANALYZE")
    print(title)
    for name, query in QUERIES.items():
        print(f"  {name:28}{cpu_ms(stack, query):8.1f} ms of CPU")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finished", type=int, default=10_000_000)
    parser.add_argument("--live", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with Stack(settings=SETTINGS, senders=0) as stack:
        for statement in HISTORY:
            stack.sql(statement.format(rows=arguments.finished))
        measure(stack, f"{arguments.finished:,} finished")
        stack.sql(BACKLOG, arguments.live)
        measure(stack, f"and {arguments.live:,} unfinished")
    return 0


if __name__ == "__main__":
    run_main(main)
