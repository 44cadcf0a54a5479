"""Parts of different versions wait, and say so. The worker's side is in test_worker.py."""

import pytest

from helpers import ready, record
from sender_helpers import get, health, wait_for_ok, wait_for_problem
from server_helpers import deliver
from stack import wait_until

SET_VERSION = "UPDATE pg_extension SET extversion = %s WHERE extname = 'notify_ext'"
VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'notify_ext'"


@pytest.mark.parametrize("preload", ["notify_ext", ""])
def test_senders_wait_while_the_sql_is_not_of_the_librarys_version(stack, preload):
    s = ready(stack(settings={"shared_preload_libraries": preload}))
    deliver(s, "before")
    version = s.one(VERSION)
    s.sql(SET_VERSION, "0.0.1")
    both = f"0.0.1 with library {version}"
    s.sender.wait_for_log(f"waiting: this sender is version {version} and the extension is {both}")
    wait_until(lambda: get(s.sender, "/health")[0] == 503, "the sender's own check to fail")
    wait_for_problem(s, "sender", both)
    waiting = record(s, "during")

    check = s.start_sender("--check")
    assert check.wait() == 1
    assert any(line.startswith("FAIL  version") for line in check.log().splitlines())
    assert s.status(waiting) == "PENDING"

    s.sql(SET_VERSION, version)
    s.wait_for_status(waiting, "SENT")
    wait_for_ok(s, "sender")


def test_health_names_a_sender_of_another_version(stack):
    s = stack()
    wait_for_ok(s, "sender")
    s.sql("""SELECT notify_ext.heartbeat('old-host:7', '{"version": "0.0.1"}')""")
    assert health(s, "sender") == (
        False,
        f"old-host:7 is version 0.0.1, and waits. Run a sender of version {s.one(VERSION)}",
    )
