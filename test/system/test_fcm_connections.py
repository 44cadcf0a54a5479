"""HTTP/2 and TLS between the sender and FCM."""

import pytest

from helpers import delivered_ids, ready, record, record_many, round_trip, titles
from sender_helpers import NO_RETRIES, last_error, wait_for_ok, wait_for_problem, wait_for_requests
from stack import build
from stack.emulator import Emulator
from stack.waiting import wait_until


def restart_with(sender, flag, value):
    sender.stop()
    sender.command = [word for word in sender.command if not word.startswith(flag)]
    sender.command += [f"{flag}={value}"] if value else []
    sender.start()


def test_connections_grow_with_demand_and_keep_to_the_stream_limit(stack):
    s = ready(stack(emulator={"latency_ms": 1000}, **NO_RETRIES), users=100)
    ids = record_many(s, 1500, users=100)
    assert s.wait_until_drained() == {"SENT": 1500}
    stats = s.emulator.stats()
    assert delivered_ids(s) == ids
    assert stats["peak_in_flight"] > 300
    assert (stats["peak_streams"], stats["stream_limit_errors"]) == (100, 0)
    assert stats["connections_total"] < 30


@pytest.mark.parametrize("latency_ms", [0, 50])
def test_goaway_under_load_costs_no_retry_and_repeats_nothing(stack, latency_ms):
    s = ready(stack(emulator={"latency_ms": latency_ms, "log": "compact"}, **NO_RETRIES), 100)
    ids = record_many(s, 10_000, users=100)
    for sent in range(200, 10_000, 200):
        wait_for_requests(s, sent)
        s.emulator.goaway()
    assert s.wait_until_drained() == {"SENT": 10_000}
    assert delivered_ids(s) == ids


def test_a_stream_that_is_taken_and_reset_after_goaway_is_not_resent_for_ever(stack):
    """To an older libcurl it looks like one that the GOAWAY turned down."""
    s = ready(stack(**NO_RETRIES))
    s.emulator.fail("phone-1", "reset-stream", latency_ms=500)
    notification = record(s, "hello")

    def is_dead():
        if s.emulator.stats()["in_flight"]:
            s.emulator.goaway()
        return s.status(notification) == "DEAD"

    wait_until(is_dead)
    assert s.emulator.stats()["requests"] <= 3


def test_an_idle_connection_that_was_closed_costs_no_retry(stack):
    s = ready(stack(**NO_RETRIES))
    round_trip(s)
    for number, close in enumerate([s.emulator.goaway, s.emulator.drop_connections] * 2):
        close()
        wait_until(lambda: s.emulator.stats()["connections_open"] == 0)
        record_many(s, 5, key=f"after-{number}")
        assert set(s.wait_until_drained()) == {"SENT"}


def test_a_refused_stream_is_sent_again_at_no_cost(stack):
    s = ready(stack(**NO_RETRIES))
    round_trip(s)
    s.emulator.fail("phone-1", "refused-stream", times=2)
    s.wait_for_status(record(s, "hello"), "SENT")
    assert titles(s) == ["marker", "hello"]


def test_a_push_whose_connection_died_is_not_repeated_behind_our_back(stack):
    s = ready(stack(**NO_RETRIES))
    round_trip(s)  # libcurl resends only on a connection that it has used before
    s.emulator.fail("phone-1", "deliver-then-reset", times=1)
    notification = record(s, "hello")
    s.wait_for_status(notification, "DEAD")
    assert last_error(s, notification).startswith("no answer")
    assert titles(s) == ["marker", "hello"]


def test_a_silent_connection_is_avoided_and_its_request_times_out(stack):
    s = ready(stack(max_retries=1, retry_base="100ms", lease="2s"))
    round_trip(s)
    s.emulator.silence_connections()
    lost = record(s, "lost")
    age = "SELECT now() - created_at > '3s' FROM notify_outbox WHERE id = %s"
    wait_until(lambda: s.one(age, lost))
    s.wait_for_status(record(s, "later"), "SENT")
    assert s.status(lost) == "SENDING"

    s.wait_for_status(lost, "SENT")
    assert titles(s) == ["marker", "later", "lost"]
    assert s.one("SELECT sent_at - created_at >= '15s' FROM notify_outbox WHERE id = %s", lost)


def test_an_unreachable_fcm_costs_no_retry(stack):
    s = ready(stack(**NO_RETRIES))
    round_trip(s)
    s.emulator.stop()
    record_many(s, 200)
    wait_for_problem(s, "fcm", "not sent")
    s.emulator.start()
    assert s.wait_until_drained() == {"SENT": 201}
    wait_for_ok(s, "fcm")


def test_nothing_is_sent_to_a_server_with_an_untrusted_certificate(stack, tmp_path):
    s = ready(stack(**NO_RETRIES))
    with Emulator(build.program("notify-fcm-emulator").parent, tmp_path) as impostor:
        restart_with(s.sender, "--fcm-url", impostor.url)
        notification = record(s, "secret")
        wait_for_problem(s, "fcm", "certificate is not trusted")
        assert impostor.stats()["requests"] == 0
    assert s.status(notification) != "DEAD"


def test_the_token_endpoint_is_verified_against_the_system_certificates(stack):
    s = stack()
    restart_with(s.sender, "--ca-file", None)
    s.emulator.reset_stats()
    wait_for_problem(s, "fcm", "certificate is not trusted")
    assert s.emulator.stats()["token_requests"] == 0


def test_max_rate_spreads_the_requests(stack):
    s = ready(stack(senders=0))
    record_many(s, 120)
    s.start_sender(max_rate=100)
    s.wait_until_drained()
    pushes = s.emulator.pushes()
    assert pushes[-1].at - pushes[10].at > 0.8
