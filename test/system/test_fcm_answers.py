"""The reaction to each of FCM's answers."""

import pytest

from helpers import define, outcome, ready, record, record_many, register, tokens
from sender_helpers import NO_RETRIES, last_error, metrics, wait_for_ok, wait_for_problem
from stack.waiting import wait_until

DEAD_TOKEN = (
    "unregistered not-registered device-unregistered apns-unregistered invalid-token "
    "invalid-token-no-field apns-bad-device-token apns-bad-device-token-with-field "
    "apns-token-disabled"
)
BAD_MESSAGE = (
    "apns-token-not-for-topic apns-topic-disallowed too-large android-too-big invalid-value "
    "unknown-field reserved-data-key invalid-ttl no-target two-targets invalid-argument"
)
BAD_SET_UP = (
    "third-party-auth third-party-auth-oauth-text apns-invalid-provider-token "
    "apns-bad-environment-key apns-auth-error access-token-expired credentials-missing "
    "unauthenticated permission-denied consumer-invalid service-disabled not-found-html "
    "not-found-empty not-found-json truncated-unregistered"
)
UNKNOWN_OUTCOME = (
    "internal internal-no-details unspecified-error unavailable unavailable-no-details "
    "bad-gateway reset-stream enhance-your-calm"
)


def send_to_each(s, answers, times=None):
    """Each answer gets a user and an iPhone of its own name. Returns {answer: (status, reason)}."""
    define(s)
    ids = {}
    for answer in answers.split():
        s.emulator.fail(answer, answer, times)
        register(s, answer, answer, "ios")
        ids[answer] = record(s, "hello", answer)
    s.wait_until_drained()
    return {answer: outcome(s, notification) for answer, notification in ids.items()}


def each(answers, value):
    return dict.fromkeys(answers.split(), value)


def test_a_dead_token_is_removed(stack):
    s = stack()
    assert send_to_each(s, DEAD_TOKEN) == each(DEAD_TOKEN, ("SKIPPED", "NO_TOKEN"))
    assert tokens(s) == {}


def test_a_bad_message_is_not_retried_and_removes_no_device(stack):
    s = stack(retry_base="100ms")
    assert send_to_each(s, BAD_MESSAGE, times=1) == each(BAD_MESSAGE, ("DEAD", None))
    assert set(tokens(s)) == set(BAD_MESSAGE.split())
    wait_for_problem(s, "fcm", "bundle id")


def test_a_wrong_set_up_costs_no_retry_and_removes_no_device(stack):
    s = stack(**NO_RETRIES)
    assert send_to_each(s, BAD_SET_UP, times=2) == each(BAD_SET_UP, ("SENT", None))
    assert set(tokens(s)) == set(BAD_SET_UP.split())
    wait_for_ok(s, "fcm")


@pytest.mark.parametrize(("failures", "status"), [(1, "SENT"), (2, "DEAD")])
def test_an_unknown_outcome_costs_a_retry(stack, failures, status):
    s = stack(max_retries=1, retry_base="100ms")
    assert send_to_each(s, UNKNOWN_OUTCOME, failures) == each(UNKNOWN_OUTCOME, (status, None))
    assert set(tokens(s)) == set(UNKNOWN_OUTCOME.split())


def test_success_with_a_broken_body_is_not_sent_again(stack):
    s = stack(retry_base="100ms")
    assert send_to_each(s, "truncated-body") == {"truncated-body": ("SENT", None)}
    assert len(s.emulator.requests()) == 1


def test_retry_after_is_obeyed_in_both_forms(stack):
    s = ready(stack(max_retries=1, retry_base="100ms"), users=4)
    s.emulator.fail("phone-1", "quota-exceeded", retry_after=600)
    s.emulator.fail("phone-2", "quota-exceeded", retry_after=900, retry_after_as_date=True)
    s.emulator.fail("phone-3", "unavailable", retry_after=300)
    s.emulator.fail("phone-4", "quota-exceeded-retry-info")
    ids = [record(s, "hello", user) for user in (1, 2, 3, 4)]
    wait_until(lambda: all(last_error(s, each) for each in ids))
    waits = s.sql("SELECT extract(epoch FROM due_at - created_at) FROM notify_outbox ORDER BY id")
    for (wait,), asked in zip(waits, (600, 900, 300, 60), strict=True):
        assert asked - 2 <= wait < asked + 30
    assert last_error(s, ids[0]) == "429 QUOTA_EXCEEDED"


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("permission-denied", "cloudmessaging.messages.create"),
        ("sender-id-mismatch", "another Firebase project"),
        ("quota-exceeded", "--max-rate"),
    ],
)
def test_while_most_requests_fail_the_backlog_is_held_and_probed(stack, answer, advice):
    s = ready(stack(**NO_RETRIES), users=50)
    s.emulator.fail("*", answer, retry_after=1)
    record_many(s, 2000, users=50)
    wait_for_problem(s, "fcm", "holding the backlog")
    wait_for_problem(s, "fcm", advice)
    wait_until(lambda: metrics(s.sender)["notifications_leased"] == 0)
    before = s.emulator.stats()["requests"]
    wait_until(lambda: s.emulator.stats()["requests"] > before, "a probe")
    assert s.emulator.stats()["requests"] < before + 10 < 1500

    s.emulator.clear_rules()
    assert s.wait_until_drained() == {"SENT": 2000}
    assert len(tokens(s)) == 50
    wait_for_ok(s, "fcm")


def test_one_foreign_token_among_good_ones_fails_alone(stack):
    s = ready(stack(**NO_RETRIES), users=2)
    record_many(s, 5)
    s.wait_until_drained()
    s.emulator.fail("phone-2", "sender-id-mismatch")
    s.wait_for_status(record(s, "hello", 2), "DEAD")
    assert "phone-2" in tokens(s)


def test_tokens_that_apns_refuses_wholesale_are_kept(stack):
    s = stack()
    define(s)
    s.sql("SELECT notify_register_device(u, 'phone-' || u, 'ios') FROM generate_series(1, 200) u")
    s.emulator.fail("*", "apns-bad-device-token")
    record_many(s, 200, users=200)
    wait_for_problem(s, "fcm", "none is removed")
    wait_until(lambda: s.counts().get("PENDING", 0) >= 197 and "SENDING" not in s.counts())
    assert len(tokens(s)) >= 197


def test_a_bad_apns_key_holds_up_no_android_push(stack):
    s = ready(stack())
    register(s, 1, "iphone", "ios")
    s.emulator.fail("iphone", "third-party-auth")
    record_many(s, 300)
    wait_until(lambda: len(s.emulator.pushes()) == 300)
    wait_for_problem(s, "fcm", "ios pushes are held")
    assert s.emulator.stats()["token_requests"] == 1


def test_every_platform_and_option_passes_the_checks_of_fcm(stack):
    s = stack()
    define(s)
    for platform in ("ios", "android", "web"):
        register(s, 1, platform, platform)
    register(s, 1, "cVq1w2e3r4t5y6u7i8o9p0", "android", kind="fid")
    options = {
        "image": "https://example.com/i.png",
        "link": "https://example.com/7",
        "collapse_key": "주문 7",
        "android": {"collapseKey": "mine", "notification": {"channelId": "orders"}},
        "apns": {"payload": {"aps": {"badge": 2}}},
        "webpush": {"fcmOptions": {"link": "https://example.com/web"}},
    }
    record(s, "plain", body='say "hi"\n😀')
    record(s, "rich", body="가" * 5000, data={"n": 1}, options=options)
    record(s, "silent", title=None, silent=True, data={"sync": "all"})
    assert s.wait_until_drained() == {"SENT": 3}
    assert [request.error for request in s.emulator.requests()] == [""] * 12
    assert sum("fid" in push.message for push in s.emulator.pushes()) == 3
    assert {push.body for push in s.emulator.pushes() if push.title == "plain"} == {'say "hi"\n😀'}
