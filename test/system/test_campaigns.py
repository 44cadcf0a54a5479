"""Campaigns. CAMPAIGN_USERS sets the size; pytest -s prints how long each step took."""

import contextlib
import json
import os
import re
import time
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from psycopg.rows import dict_row

from doc_examples import EXCHANGE, statement_of
from helpers import call, define, ready, record, round_trip
from stack import build, wait_until

USERS = int(os.environ.get("CAMPAIGN_USERS", 2400))
PATIENCE = 60 + USERS / 500
LARGE = {"settings": {"shared_buffers": "512MB", "max_wal_size": "4GB"}} if USERS > 100_000 else {}
ZONES = ["Asia/Seoul", "Asia/Kolkata", "Europe/Lisbon", "America/New_York"]
TITLES = {
    "ko-KR": "user {}님, 봄 세일이 시작됐어요",
    "en-US": "user {}, the spring sale is on",
    None: "user {}, the spring sale is on",
}


@contextlib.contextmanager
def timed(step):
    began = time.monotonic()
    yield
    print(f"\n{step}: {time.monotonic() - began:.3f} s", end="")


def progress(s, campaign="spring"):
    query = "SELECT * FROM notify_campaigns WHERE campaign = %s"
    with s.postgres.connect() as session:
        return session.cursor(row_factory=dict_row).execute(query, [campaign]).fetchone()


def counts(s, campaign="spring"):
    row = progress(s, campaign)
    return [row[name] for name in ("total", "unfinished", "sent", "skipped", "dead")]


def launch(s, count, users=1, campaign="spring", category="news"):
    query = """
        SELECT count(notify_record(1 + n %% %s, %s, %s || n, title => 'Sale', campaign => %s))
        FROM generate_series(0, %s - 1) n"""
    s.sql(query, users, category, f"{campaign}:{category}:", campaign, count)


def requests(s):
    return s.emulator.stats()["requests"]


def wait_for_requests(s, count):
    wait_until(lambda: requests(s) >= count, lambda: f"{count}; {requests(s)} came", PATIENCE)


def recipe():
    """The statements of the first example in the docs."""
    page = (build.ROOT / "docs/campaigns.md").read_text()
    block = re.search(r"```psql\n(.*?)```", page, re.S)[1].partition("=# -- at")[0]
    return [statement_of(typed) for typed, _ in EXCHANGE.findall(block)]


def test_the_recipe_reaches_each_user_once_at_ten_local_time_in_their_language(stack):
    s = stack(broker=True, senders=0, fake_clock=True, **LARGE)
    s.postgres.stop()
    s.postgres.set_clock("2027-03-01T09:00Z")
    s.postgres.start()
    define(s, "offers", 1)
    users = f"SELECT id, 'user ' || id AS name FROM generate_series(1, {USERS}) id"
    s.sql(f"CREATE TABLE users AS {users}")
    enrol = """
        SELECT count(notify_register_device(id, id::text, 'android')),
               count(notify_set_user(id, (%s::text[])[1 + id %% 4], (%s::text[])[1 + id %% 3]))
        FROM users"""
    with timed(f"enrol {USERS} users"):
        s.sql(enrol, ZONES, list(TITLES))
    with timed("record"):
        assert [s.one(statement) for statement in recipe()][-1] == USERS
    s.start_sender()

    for number, zone in enumerate(ZONES):
        ten = datetime(2027, 3, 3, 10, tzinfo=ZoneInfo(zone))
        by_minute = """
            SELECT floor(extract(epoch FROM due_at - %s) / 60), count(*) FROM notify_outbox
            WHERE status = 'PENDING' AND user_id::int %% 4 = %s GROUP BY 1"""
        minutes = dict(s.sql(by_minute, ten, number))
        assert minutes.keys() == set(range(10))
        assert max(minutes.values()) < 2 * USERS / 4 / 10
        with timed(f"deliver to {zone}"):
            before = requests(s)
            s.postgres.set_clock(ten + timedelta(minutes=10))
            wait_for_requests(s, before + sum(minutes.values()))
    assert s.wait_until_drained() == {"SENT": USERS}
    assert s.one("SELECT count(*) FROM notify_outbox WHERE sent_at < due_at") == 0
    assert counts(s) == [USERS, 0, USERS, 0, 0]

    reached = Counter()
    with s.emulator.log_file.open() as log:  # a million parsed requests would not fit in memory
        for request in map(json.loads, log):
            user = int(request["token"])
            title = list(TITLES.values())[user % 3].format(user)
            assert request["message"]["notification"] == {"title": title}
            reached[user] += 1
    assert len(reached) == reached.total() == USERS


def test_pause_resume_and_stop_act_on_a_campaign_in_mid_flow_and_on_nothing_else(stack, broker):
    s = ready(stack(broker=broker, senders=0, emulator={"log": "none"}, **LARGE), users=100)
    launch(s, USERS, users=100)
    s.start_sender(max_rate=USERS // 30)

    def halt(function):
        """Returns how many had been sent when the campaign came to rest."""
        wait_for_requests(s, requests(s) + USERS // 50)
        with timed(f"{function} returns"):
            assert call(s, function, campaign="spring") > USERS / 2
        returned = time.time()
        sending = "SELECT id FROM notify_outbox WHERE status = 'SENDING' LIMIT 1"
        round_trip(s)  # so any claim that began before the call is over
        wait_until(lambda: not s.sql(sending), "the requests under way")
        last = s.one("SELECT max(sent_at) FROM notify_outbox WHERE campaign = 'spring'")
        print(f"; its last push is settled {last.timestamp() - returned:.3f} s later", end="")
        return progress(s)["sent"]

    sent = halt("notify_pause")
    s.wait_for_status(record(s, "other", campaign="autumn"), "SENT")
    assert counts(s) == [USERS, USERS - sent, sent, 0, 0]
    assert (progress(s)["paused"], progress(s)["time_left"]) == (True, None)
    assert requests(s) == sent + 2

    with timed("notify_resume returns"):
        assert call(s, "notify_resume", campaign="spring") == USERS - sent
    with timed("the next push arrives after"):
        wait_for_requests(s, sent + 3)

    sent = halt("notify_stop")
    with timed("the rest are CANCELLED after a further"):
        wait_until(lambda: time.sleep(USERS / 1e6) or not progress(s)["unfinished"], "it", PATIENCE)
    assert counts(s) == [USERS, 0, sent, USERS - sent, 0]
    assert requests(s) == sent + 3


def test_progress_counts_each_outcome_through_a_retry_and_past_retention(stack):
    s = ready(stack(fake_clock=True, device_max_age=0), users=4)
    define(s, "offers")
    s.emulator.fail("phone-2", "invalid-argument", times=1)
    call(s, "notify_set_preference", 3, "news", False)
    launch(s, 4, users=4)
    launch(s, 1, category="offers")
    launch(s, 2, campaign="autumn")
    record(s, "no campaign")
    s.wait_until_drained()
    assert s.sql("SELECT campaign FROM notify_campaigns ORDER BY 1") == [("autumn",), ("spring",)]
    assert counts(s) == [5, 0, 3, 1, 1]

    assert call(s, "notify_retry", campaign="spring") == 1
    s.wait_until_drained()
    assert counts(s) == [5, 0, 4, 1, 0]

    s.postgres.advance_clock(timedelta(days=31))
    wait_until(lambda: not s.sql("SELECT id FROM notify_outbox"), "retention")
    done = progress(s)
    assert counts(s) == [5, 0, 4, 1, 0]
    assert (done["percent_done"], done["rate"], done["time_left"]) == (100, 0, timedelta(0))
    assert done["started_at"] < done["finished_at"]


def test_time_left_follows_the_rate_and_waits_for_the_last_row_to_come_due(stack):
    s = ready(stack(senders=0))
    launch(s, 3000)
    waiting = progress(s)
    assert (waiting["rate"], waiting["time_left"], waiting["started_at"]) == (0, None, None)

    s.start_sender(max_rate=30)
    moving = wait_until(lambda: (row := progress(s))["rate"] and row, "progress")
    assert (
        0 <= moving["time_left"].total_seconds() - float(moving["unfinished"] / moving["rate"]) <= 1
    )
    assert moving["finished_at"] is None

    record(s, "later", campaign="autumn", send_at=s.one("SELECT now() + '2 days'"))
    assert timedelta(hours=47) < progress(s, "autumn")["time_left"] <= timedelta(hours=48)
    s.wait_for_status(record(s, "now", campaign="autumn"), "SENT")
    assert timedelta(hours=47) < progress(s, "autumn")["time_left"] <= timedelta(hours=48)


def test_a_campaign_takes_the_bulk_lane_whatever_its_category(stack, topics):
    s = ready(stack(broker=True, lease="1h"))
    bulk, urgent = record(s, "sale", campaign="spring"), record(s, "plain")
    s.wait_until_drained()
    assert [int(message.value) for message in topics.read(s.bulk_topic)] == [bulk]
    assert [int(message.value) for message in topics.read(s.urgent_topic)] == [urgent]


def test_a_stop_covers_a_campaign_in_every_category(stack):
    s = ready(stack(senders=0))
    define(s, "offers")
    launch(s, 2)
    launch(s, 3, category="offers")
    launch(s, 1, campaign="autumn")
    assert call(s, "notify_stop", campaign="spring") == 5
    assert (counts(s), counts(s, "autumn")) == ([5, 0, 0, 5, 0], [1, 1, 0, 0, 0])
