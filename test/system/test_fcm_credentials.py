"""Access tokens, key files and projects."""

import json

from helpers import define, delivered_ids, ready, record, record_many, register, round_trip
from sender_helpers import (
    NO_RETRIES,
    edited_key,
    metrics,
    wait_for_ok,
    wait_for_problem,
    wait_for_requests,
)
from stack.process import ReservedPort
from stack.waiting import wait_until


def test_an_access_token_is_renewed_before_it_expires(stack):
    s = ready(stack(senders=0, emulator={"latency_ms": 50}, **NO_RETRIES))
    s.emulator.set_token_lifetime(2)
    ids = record_many(s, 500)
    s.start_sender(max_rate=200)
    assert s.wait_until_drained() == {"SENT": 500}
    assert delivered_ids(s) == ids
    assert s.emulator.stats()["tokens_issued"] >= 2


def test_revocation_with_requests_in_flight_takes_one_new_token(stack):
    s = ready(stack(senders=0, emulator={"latency_ms": 100}, **NO_RETRIES))
    s.start_sender(max_rate=1000)
    ids = record_many(s, 1000)
    wait_for_requests(s, 200)
    s.emulator.revoke_tokens()
    assert s.wait_until_drained() == {"SENT": 1000}
    assert delivered_ids(s) == ids
    assert s.emulator.stats()["tokens_issued"] == 2
    assert metrics(s.sender)['requests_total{outcome="held"}'] == 0


def test_without_an_access_token_nothing_is_claimed(stack):
    s = ready(stack(senders=0, **NO_RETRIES))
    s.emulator.fail_token_endpoint("id-token-only")
    notification = record(s, "hello")
    s.start_sender()
    wait_for_problem(s, "fcm", "without a usable access_token")
    s.emulator.fail_token_endpoint("invalid-grant")
    wait_for_problem(s, "fcm", "Invalid JWT Signature")
    assert metrics(s.sender)['database_calls_total{call="claim"}'] == 0

    s.emulator.restore_token_endpoint()
    s.wait_for_status(notification, "SENT")
    wait_for_ok(s, "fcm")


def test_a_replaced_key_file_is_used_without_a_restart(stack):
    s = stack(**NO_RETRIES)
    round_trip(s)
    s.emulator.rotate_key()
    s.emulator.revoke_tokens()
    round_trip(s)
    assert "read the new key" in s.sender.log()


def test_a_key_file_that_breaks_leaves_the_earlier_key_in_use(stack, tmp_path):
    s = stack(senders=0)
    key = edited_key(s.emulator, tmp_path / "key.json")
    s.start_sender(credentials=[key])
    round_trip(s)
    key.write_text("{")
    wait_for_problem(s, "fcm", "using the earlier key")
    s.emulator.revoke_tokens()
    round_trip(s)


def test_a_key_file_saved_on_windows_works_from_the_standard_variable(stack, tmp_path):
    s = stack(senders=0)
    text = json.dumps(json.loads(s.emulator.credentials.read_text()), indent=2)
    key = tmp_path / "my key.json"
    key.write_text(text, encoding="utf-8-sig", newline="\r\n")
    s.start_sender(credentials=[], env={"GOOGLE_APPLICATION_CREDENTIALS": str(key)})
    round_trip(s)


def test_metadata_credentials_need_no_key_and_ignore_the_proxy(stack):
    s = stack(senders=0)
    dead_proxy = ReservedPort()
    s.start_sender("--metadata-credentials", credentials=[], env={"http_proxy": dead_proxy.address})
    round_trip(s)
    dead_proxy.close()


def two_projects(stack):
    s = stack(senders=0, emulator={"projects": ["first", "second"]}, **NO_RETRIES)
    define(s)
    register(s, 1)
    register(s, 2, project="second")
    return s, [s.emulator.credentials_for(name) for name in s.emulator.projects]


def test_a_broken_project_holds_up_no_other(stack):
    s, keys = two_projects(stack)
    s.emulator.fail("*", "service-disabled", project="first")
    s.start_sender(credentials=keys)
    record_many(s, 600, users=2)
    wait_until(lambda: s.counts().get("SENT") == 300)
    wait_for_problem(s, "fcm", "project first: holding the backlog")

    s.emulator.clear_rules()
    assert s.wait_until_drained() == {"SENT": 600}
    sent = {(push.token, push.project) for push in s.emulator.pushes()}
    assert sent == {("phone-1", "first"), ("phone-2", "second")}


def test_a_project_at_its_rate_limit_holds_up_no_other(stack):
    s, keys = two_projects(stack)
    s.start_sender(credentials=keys, max_rate=10)
    record_many(s, 1000)
    s.wait_for_status(record(s, "hello", 2), "SENT")
    assert s.counts()["SENT"] < 500


def test_a_device_of_an_unknown_project_waits_for_its_key(stack):
    s, keys = two_projects(stack)
    s.start_sender(credentials=keys[:1])
    notification = record(s, "hello", 2)
    wait_for_problem(s, "fcm", 'project "second" are held')
    s.sender.stop()
    s.start_sender(credentials=keys)
    s.wait_for_status(notification, "SENT")
