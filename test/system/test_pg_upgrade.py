"""pg_upgrade from the system's PostgreSQL to a newer one, as docs/install.md describes it."""

import pytest

from helpers import call, define, delivered_ids, ready, record, record_many
from server_helpers import complaints, deliver
from stack import build, installation

OUTBOX = "SELECT id, status::text, user_id, event_key, title FROM notify_outbox ORDER BY id"

# PostgreSQL 15.20 gives every column of every table this option, and 18.6, which is older, refuses
# it. Without it the cluster is as an earlier 15 made it, and the two need not be equally recent.
DROP_COLUMN_VERSIONS = """
    UPDATE pg_attribute SET attoptions = (
        SELECT array_agg(o) FROM unnest(attoptions) o WHERE NOT starts_with(o, 'pg_attver='))
    WHERE attoptions IS NOT NULL"""


def leave_a_backlog(s):
    """One row is sent, one is with a sender that died, one is paused and 3,000 wait."""
    ready(s, users=50)
    s.start_sender()
    deliver(s, "sent")
    s.emulator.fail("phone-2", "hang")
    s.wait_for_status(record(s, "in flight", 2), "SENDING")
    s.sender.kill()
    s.configure(enabled=False)
    define(s, "paused")
    call(s, "notify_pause", "paused")
    record(s, "paused", category="paused")
    record_many(s, 3000, users=50)


@pytest.mark.needs("a build for an older PostgreSQL")
def test_a_backlog_survives_pg_upgrade_and_is_then_sent_once(stack, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("NOTIFY_BUILD", str(build.older_folder()))
        old = stack(broker=True, senders=0, lease="5s")
        old_programs = installation.path("bindir")
    old_version = old.one("SHOW server_version_num")
    leave_a_backlog(old)
    before = old.sql(OUTBOX)
    old.sql(DROP_COLUMN_VERSIONS)
    old.postgres.stop()

    # With the gate on, so that a worker that ran during the upgrade would publish.
    new = stack(broker=True, create_extension=False, lease="5s")
    new.postgres.stop()
    installation.run_as_server("pg_checksums", "--disable", "--no-sync", new.postgres.data)
    installation.run_as_server(
        "pg_upgrade",
        f"--old-bindir={old_programs}",
        f"--new-bindir={installation.path('bindir')}",
        f"--old-datadir={old.postgres.data}",
        f"--new-datadir={new.postgres.data}",
        f"--username={installation.SUPERUSER}",
        "--no-sync",
        cwd=new.postgres.folder,
    )
    new.postgres.restart(settings={"notify_ext.enabled": False})
    assert new.one("SHOW server_version_num") > old_version
    new.sql("ALTER COLLATION notify_ext.any_case REFRESH VERSION")
    assert new.sql(OUTBOX) == before
    assert record(new, "sent") is None

    new.configure(enabled=True)
    new.start_sender()
    added = deliver(new, "after the upgrade")
    assert call(new, "notify_resume", "paused") == 1
    assert new.wait_until_drained(timeout=60) == {"SENT": len(before) + 1}
    assert delivered_ids(new) == [row[0] for row in before if row[1] != "SENT"] + [added]
    assert [line for line in complaints(new) if "administrator command" not in line] == []
