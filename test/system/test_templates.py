"""Templates and digests, as they reach the device."""

from datetime import timedelta

from helpers import call, define, outcome, ready, record, titles
from stack import wait_until

LIKES = "{count, plural, one {{who} likes it} other {{who} and others: # likes}}"


def template(s, locale, title, body=None, name="greeting"):
    call(s, "notify_define_template", name, locale, title, body)


def greet(s, user, key="hello", **variables):
    return record(s, key, user, title=None, template="Greeting", vars=variables)


def wait_for_windows(s, members):
    gathering = "SELECT count(*) FROM notify_outbox WHERE due_at > now()"
    wait_until(lambda: s.one(gathering) == members, "the rows to join their digests")


def test_a_user_gets_the_nearest_locale(stack):
    s = ready(stack(), users=5)
    for locale, title in {"*": "default", "ko": "korean", "pt_br": "brazil", "pt": "pt"}.items():
        template(s, locale, title + " {name}")
    for user, locale in enumerate(["ko-KR", "pt-BR", "pt_PT.UTF-8", "fr"], 1):
        call(s, "notify_set_user", user, locale=locale)
    for user in range(1, 6):
        greet(s, user, name=user)
    s.wait_until_drained()
    assert sorted(titles(s)) == ["brazil 2", "default 4", "default 5", "korean 1", "pt 3"]


def test_variables_stay_text_and_stay_off_the_device(stack):
    s = ready(stack())
    template(s, "*", "{name}", "in {year}")
    name = "{year} '# \"<b>\\"
    greet(s, 1, name=name, year=2027, unused="secret")
    s.wait_until_drained()
    [push] = s.emulator.pushes()
    assert (push.title, push.body) == (name, "in 2027")
    assert "secret" not in str(push.message)


def test_a_typo_fixed_while_rows_wait_is_fixed_for_them(stack):
    s = ready(stack(enabled=False))
    template(s, "*", "Helo")
    greet(s, 1)
    template(s, "*", "Hello")
    s.configure(enabled=True)
    s.wait_until_drained()
    assert titles(s) == ["Hello"]


def test_a_missing_variable_is_dead_by_name_and_reaches_no_screen(stack):
    s = ready(stack(), daily_cap=1)
    template(s, "*", "Hello {nmae}")
    greet(s, 1, name="Ann")
    assert s.wait_until_drained() == {"DEAD": 1}
    assert '"nmae" is missing' in s.one("SELECT last_error FROM notify_dead")
    assert titles(s) == s.sql("SELECT * FROM notify_inbox(1)") == []

    template(s, "*", "Hello {name}")
    assert call(s, "notify_retry", "news") == 1
    s.wait_until_drained()
    assert titles(s) == ["Hello Ann"]


def test_rendered_text_is_cut_to_fit(stack):
    s = ready(stack())
    template(s, "*", "Hi", "{text}")
    greet(s, 1, text="가" * 50_000)
    assert s.wait_until_drained() == {"SENT": 1}
    assert s.emulator.pushes()[0].body.endswith("가…")


def test_a_digest_sends_the_newest_once_with_the_count(stack, broker):
    s = ready(stack(broker=broker, fake_clock=True), daily_cap=2, digest="5 minutes")
    template(s, "*", LIKES)
    like = {"title": None, "template": "greeting"}
    ids = [record(s, who, thread="a", vars={"who": who}, **like) for who in ("Ann", "Bo", "Cy")]
    alone = record(s, "Di", thread="b", vars={"who": "Di"}, **like)
    wait_for_windows(s, 4)
    assert call(s, "notify_unread_count", 1) == 0
    s.postgres.advance_clock(timedelta(minutes=5))
    s.wait_until_drained()

    assert sorted(titles(s)) == ["Cy and others: 3 likes", "Di likes it"]
    assert [outcome(s, each) for each in (*ids, alone)] == [
        *[("SKIPPED", "DIGESTED")] * 2,
        *[("SENT", None)] * 2,
    ]
    assert s.sql("SELECT title FROM notify_inbox(1)") == [
        ("Di likes it",),
        ("Cy and others: 3 likes",),
    ]


def test_a_cancelled_row_leaves_its_digest_and_a_later_row_opens_another(stack):
    s = ready(stack(fake_clock=True), digest="5 minutes")
    for key in "abc":
        record(s, key, title=key + " of {count}")
    wait_for_windows(s, 3)
    assert call(s, "notify_cancel", 1, "c")
    s.postgres.advance_clock(timedelta(minutes=5))
    s.wait_until_drained()
    record(s, "d", title="d of {count}")
    wait_for_windows(s, 1)
    s.postgres.advance_clock(timedelta(minutes=5))
    s.wait_until_drained()
    assert titles(s) == ["b of 2", "d of 1"]
    assert s.one("SELECT count(*) FROM notify_ext.digest_member") == 0


def test_several_senders_fold_each_window_into_one_push(stack):
    s = ready(stack(senders=3, fake_clock=True), users=10)
    define(s, digest="1 hour")
    s.sql("""SELECT count(notify_record(1 + n % 10, 'news', n::text, '{count}'))
             FROM generate_series(1, 3000) n""")
    wait_for_windows(s, 3000)
    s.postgres.advance_clock(timedelta(hours=1))
    assert s.wait_until_drained(60) == {"SENT": 10, "SKIPPED": 2990}
    assert titles(s) == ["300"] * 10
