"""The edges of what the chaos checker allows, on logs written by hand."""

import pytest

from chaos.checker import Checker
from chaos.evidence import Evidence, Request
from chaos.journal import Fault, Final, Record, Setup

SETUP = Setup({"phone": 1}, caps={}, max_retries=2, in_flight=0.5)


def record(title="a", id=1, **step):
    return Record(title, 1, "news", title, id=id, **step)


def push(at, sender="one", **rest):
    return Request(at, "a", "phone", sender, **rest)


def broken(entries, requests):
    return set(Checker(Evidence([SETUP, *entries], requests)).breaches())


KILL = Fault("kill_sender", 100, 100, "one")
FREEZE = Fault("freeze_sender", 100, 105, "one")
DROP = Fault("drop_fcm_connections", 100, 100)


@pytest.mark.parametrize(
    ("fault", "pushes", "allowed"),
    [
        (KILL, [push(99.9), push(104)], True),
        (KILL, [push(99.0), push(104)], False),
        (KILL, [push(100.2), push(104)], False),
        (KILL, [push(99.9, "two"), push(104)], False),
        (KILL, [push(99.9), push(104), push(108)], False),
        (FREEZE, [push(104, "two"), push(105.1)], True),
        (FREEZE, [push(104, "two"), push(107)], False),
        (FREEZE, [push(104, "two"), push(105.1, "three")], False),
        (DROP, [push(99.9), push(101)], True),
        (DROP, [push(100.1), push(101)], False),
        (DROP, [push(50, answer="deliver-then-hang"), push(66)], True),
        (Fault("restart_sender", 100, 101, "one"), [push(99.9), push(104)], False),
        (Fault("kill_broker", 100, 105), [push(99.9), push(104)], False),
        (Fault("drop_sender_sessions", 100, 100), [push(99.9), push(104)], False),
    ],
)
def test_a_repeat_needs_a_fault_that_touched_the_request_before_it(fault, pushes, allowed):
    entries = [record(), fault, Final(1, "a", "SENT", finished_at=200)]
    assert broken(entries, pushes) == (set() if allowed else {"no_needless_repeat"})


def test_a_commit_with_no_answer_may_go_either_way_but_only_as_a_whole():
    first, second = (record(t, id, transaction="t", fate="unknown") for id, t in enumerate("ab", 1))
    sent = Final(1, "a", "SENT", finished_at=2)
    assert broken([first, second], []) == set()
    assert broken([first, sent], [push(1)]) == set()
    assert broken([first, second, sent], [push(1)]) == {"nothing_lost"}
    assert broken([first], [push(1)]) == {"nothing_lost"}


def test_a_call_that_returned_null_is_owed_by_some_holder_of_its_key():
    assert broken([record(id=None)], []) == {"nothing_lost"}


@pytest.mark.parametrize(("failures", "expected"), [(2, {"true_reasons"}), (3, set())])
def test_dead_needs_every_retry_to_have_failed(failures, expected):
    tries = [push(at, answer="internal", delivered=False) for at in range(failures)]
    assert broken([record(), Final(1, "a", "DEAD", finished_at=9)], tries) == expected


@pytest.mark.parametrize(
    "reason", ["OPTED_OUT", "RATE_LIMITED", "NO_TOKEN", "EXPIRED", "CANCELLED"]
)
def test_a_reason_needs_evidence(reason):
    assert broken([record(), Final(1, "a", "SKIPPED", reason, 9)], []) == {"true_reasons"}
