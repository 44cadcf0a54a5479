"""The views that get polled read pages for live work, and none for history."""

from helpers import call, ready
from stack import wait_until

ROWS = 30_000
POLLED = ["notify_health", "notify_status", "notify_lanes", "notify_stats", "notify_campaigns"]


def pages_read(s, query):
    s.sql(query)  # once for the catalogs
    plan = s.one(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}")[0]["Plan"]
    return plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]


def test_health_reads_no_backlog_and_no_view_reads_the_history_or_the_space_it_left(stack):
    s = ready(stack(senders=0))
    query = "SELECT count(notify_record(n, 'news', 'k', 'T', campaign => 'sale')) FROM {} n"
    s.sql(query.format(f"generate_series(1, {ROWS})"))
    backlog_pages = s.one("SELECT pg_relation_size('notify_ext.work') / 8192")
    assert pages_read(s, "TABLE notify_health") < backlog_pages / 5

    call(s, "notify_stop", campaign="sale")
    assert s.wait_until_drained() == {"SKIPPED": ROWS}
    empty = "SELECT reltuples = 0 FROM pg_class WHERE oid = 'notify_ext.work'::regclass"
    wait_until(lambda: s.sql("VACUUM ANALYZE notify_ext.work") or s.one(empty), "the vacuum")
    explain = "SELECT * FROM notify_explain(7, 'k')"
    for query in [explain, *(f"TABLE {view}" for view in POLLED)]:
        assert pages_read(s, query) < backlog_pages / 5, query
