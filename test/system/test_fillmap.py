"""The rules of each of FillMap's notifications, in examples/fillmap. Times are in Seoul."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from psycopg.errors import ForeignKeyViolation, InsufficientPrivilege

from fillmap_app import ZONES, App, in_seoul
from fillmap_model import FAILED, RESULTS, dong_of
from stack import wait_until

pytestmark = pytest.mark.needs("pg_cron")

MONDAY_NOON = "2026-12-28 12:00"


@pytest.fixture
def app(stack):
    return App(stack, MONDAY_NOON)


def join(app):
    user = app.sign_up("지도꾼")
    app.log_in(user, f"phone-{user}", "android")
    return user


def upload(app, user, *grids):
    for grid in grids:
        app.upload(user, grid, "clip.mp4")
        app.drain()


def pushed(app, kind, *fields):
    """The keys, or other fields, of the new pushes of one kind. The rest are dropped."""
    pushes = [push for push in app.new_pushes() if push.key.startswith(f"{kind}:")]
    if fields:
        return sorted(tuple(getattr(push, name) for name in fields) for push in pushes)
    return sorted(push.key for push in pushes)


def fates(app, user, key):
    app.drain()
    query = """
        SELECT coalesce(reason, status) FROM notify_outbox
        WHERE user_id = %s::text AND event_key = %s ORDER BY id"""
    return [fate for (fate,) in app.sql(query, user, key)]


def test_a_badge_is_announced_once_in_a_lifetime_and_only_if_the_upload_commits(app):
    user = join(app)
    with app.connect(autocommit=False) as failing:
        app.upload(user, 1, "clip.mp4", via=failing)
        failing.rollback()
    assert app.new_pushes() == []

    upload(app, user, 1, 1)
    app.award_badge(user, 10)
    assert pushed(app, "BADGE") == ["BADGE:1", "BADGE:10"]

    app.move_to("2027-02-20 12:00")
    app.sql("DELETE FROM fillmap.user_badges")
    upload(app, user, 1)
    assert app.sql("SELECT badge_id FROM fillmap.user_badges") == [(1,)]
    assert app.new_pushes() == []


def test_a_nudge_over_the_cap_waits_for_tomorrow_unless_the_badge_is_earned_first(app):
    patient, keen = join(app), join(app)
    for user in (patient, keen):
        upload(app, user, 1, 1, 1)
    assert pushed(app, "BADGE_NEAR") == []
    for user in (patient, keen):
        upload(app, user, 1, 2, 4, 5)  # the fourth upload, and later the fourth grid
    assert pushed(app, "BADGE_NEAR") == ["BADGE_NEAR:2"] * 2

    upload(app, keen, 7)
    assert pushed(app, "BADGE") == ["BADGE:4"]
    app.move_to("2026-12-28 23:59")
    assert pushed(app, "BADGE_NEAR") == []
    app.move_to("2026-12-29 00:00")
    assert pushed(app, "BADGE_NEAR", "user", "key") == [(patient, "BADGE_NEAR:4")]
    assert fates(app, keen, "BADGE_NEAR:4") == ["CANCELLED"]


def test_a_broken_streak_cancels_its_nudge_and_the_next_streak_gets_it(app):
    user = join(app)
    app.sql("SELECT notify_pause('BADGE_NEAR')")
    upload(app, user, 1)
    app.move_to("2026-12-29 12:00")
    upload(app, user, 1)
    app.move_to("2026-12-29 23:55")
    assert fates(app, user, "BADGE_NEAR:6") == ["PENDING"]
    app.move_to("2026-12-30 23:55")
    assert fates(app, user, "BADGE_NEAR:6") == ["CANCELLED"]

    app.sql("SELECT notify_resume('BADGE_NEAR')")
    app.sql("DELETE FROM fillmap.badges WHERE axis = 'uploads' AND threshold > 1")
    for day in ("2027-01-01", "2027-01-02"):
        app.move_to(f"{day} 12:00")
        upload(app, user, 1)
    assert pushed(app, "BADGE_NEAR") == ["BADGE_NEAR:6"]


def test_the_badge_switch_covers_nudges_too(app):
    user = join(app)
    app.set_switch(user, "BADGE", False)
    upload(app, user, 1, 1, 1, 1)
    assert fates(app, user, "BADGE:1") == fates(app, user, "BADGE_NEAR:2") == ["OPTED_OUT"]
    screen = app.sql("SELECT category FROM notify_preferences(%s)", user)
    assert screen == [("BADGE",), ("HOTZONE",), ("REMIND",), ("VIDEO",), ("WEEKLY",)]


def test_only_listed_axes_nudge_so_a_new_one_stays_silent(app):
    app.sql("""
        ALTER FUNCTION fillmap.progress RENAME TO old_progress;
        CREATE FUNCTION fillmap.progress(who bigint) RETURNS TABLE (axis text, count bigint)
            LANGUAGE sql AS $$
            SELECT * FROM fillmap.old_progress(who) UNION ALL
            VALUES ('likes', 1), ('special', 1) $$;
        DELETE FROM fillmap.badges;
        INSERT INTO fillmap.badges
        SELECT n, axis, axis, 2
        FROM unnest('{uploads,grids,streak,missions,collection,special,likes}'::text[])
             WITH ORDINALITY AS axes (axis, n)""")
    user = join(app)
    upload(app, user, 3)
    one_short = "SELECT count(*) FROM fillmap.progress(%s) WHERE count = 1"
    assert app.sql(one_short, user) == [(7,)]
    recorded = app.sql("SELECT event_key FROM notify_outbox ORDER BY id")
    assert recorded == [(f"BADGE_NEAR:{badge}",) for badge in (1, 2, 3, 4)]


def test_a_grid_that_turns_hot_is_announced_to_its_fillers_once_a_day(app):
    filler, bystander = join(app), join(app)
    upload(app, filler, 1, 2)
    upload(app, bystander, 4)
    app.set_score(1, 100)
    app.set_score(4, 99)
    app.move_to("2026-12-28 12:10")
    text = f"지금 {dong_of(1)}에 사람들이 모이고 있어요."
    assert pushed(app, "HOTZONE", "user", "key", "body") == [(filler, "HOTZONE:2026-12-28:1", text)]

    app.set_score(2, 100)
    app.move_to("2026-12-28 12:20")
    assert fates(app, filler, "HOTZONE:2026-12-28:2") == ["RATE_LIMITED"]

    app.set_score(2, 0)
    app.move_to("2026-12-29 00:00")
    assert pushed(app, "HOTZONE") == []  # grid 1 is still hot, which is no news
    app.set_score(2, 100)
    app.move_to("2026-12-29 00:10")
    assert pushed(app, "HOTZONE") == ["HOTZONE:2026-12-29:2"]


def test_the_hot_snapshot_advances_only_with_its_notifications_and_survives_a_restart(app):
    upload(app, join(app), 1)
    app.s.sql("REVOKE notify_app, notify_admin FROM fillmap")
    app.s.sql("INSERT INTO fillmap.hot_scores VALUES (1, 100)")
    with pytest.raises(InsufficientPrivilege, match="permission denied for function notify_"):
        app.announce_hot_zones(in_seoul(MONDAY_NOON))
    app.s.sql("GRANT notify_app, notify_admin TO fillmap")
    app.move_to("2026-12-28 12:10")
    assert pushed(app, "HOTZONE") == ["HOTZONE:2026-12-28:1"]

    app.s.postgres.restart()
    app.session = app.connect()
    app.move_to("2026-12-29 12:00")
    assert app.sql("SELECT count(*) FROM notify_outbox WHERE category = 'HOTZONE'") == [(1,)]


def test_the_reminder_goes_once_to_those_whose_last_upload_was_yesterday(app):
    lapsed, due, done = join(app), join(app), join(app)
    upload(app, lapsed, 1)
    app.move_to("2026-12-29 23:59")
    upload(app, due, 1)
    upload(app, done, 1)
    app.move_to("2026-12-30 00:00")
    upload(app, done, 1)
    app.new_pushes()
    app.move_to("2026-12-30 19:50")
    assert pushed(app, "REMIND") == []
    app.move_to("2026-12-30 20:00")
    assert pushed(app, "REMIND", "user", "key") == [(due, "REMIND:2026-12-30")]
    for hour in (21, 22, 23):
        app.move_to(f"2026-12-30 {hour}:00")
    assert pushed(app, "REMIND") == []


def test_a_waiting_reminder_is_cancelled_by_an_upload_and_expires_at_midnight(app):
    uploader, sleeper = join(app), join(app)
    upload(app, uploader, 1)
    upload(app, sleeper, 1)
    app.sql("SELECT notify_pause('REMIND')")
    app.move_to("2026-12-29 20:00")
    upload(app, uploader, 1)
    app.move_to("2026-12-29 21:00")
    app.move_to("2026-12-30 00:00")
    app.sql("SELECT notify_resume('REMIND')")
    assert pushed(app, "REMIND") == []
    assert fates(app, uploader, "REMIND:2026-12-29") == ["CANCELLED"]
    assert fates(app, sleeper, "REMIND:2026-12-29") == ["EXPIRED"]


def test_each_attempt_at_a_video_is_announced_with_its_result(app):
    video = app.upload(join(app), 1, "first.mp4")
    for result, text in RESULTS.items():
        file = f"{uuid.UUID(int=video)}-{uuid.uuid4()}.mp4"
        app.replace_video(video, file)
        app.finish_video(video, "first.mp4", "ready")
        assert pushed(app, "VIDEO") == []
        app.finish_video(video, file, result)
        app.finish_video(video, file, result)
        assert pushed(app, "VIDEO", "key", "title", "body") == [(f"VIDEO:{video}:{file}", *text)]
    last = app.s.emulator.pushes()[-1]
    assert (last.title, last.body, last.data["video_id"]) == (*FAILED, str(video))


def test_the_weekly_summary_counts_videos_and_new_grids_up_to_its_run(app):
    explorer, regular, idle, late, too_late = (join(app) for _ in range(5))
    for user in (explorer, regular, idle):
        upload(app, user, 1)
    app.move_to("2027-01-04 12:00")
    upload(app, explorer, 1, 2, 4)
    upload(app, regular, 1, 1)
    app.move_to("2027-01-09 19:00")
    app.new_pushes()

    app.move_to("2027-01-10 19:00")
    assert pushed(app, "WEEKLY", "user", "key", "body") == [
        (explorer, "WEEKLY:2027-W01", "영상 3개를 올리고 새 격자 2칸을 채웠어요."),
        (regular, "WEEKLY:2027-W01", "익숙한 곳에서 영상 2개를 남겼어요."),
    ]
    upload(app, explorer, 5)
    upload(app, late, 1)
    app.move_to("2027-01-10 19:30")
    assert pushed(app, "WEEKLY", "user") == [(late,)]
    upload(app, too_late, 1)
    app.move_to("2027-01-17 19:00")
    assert pushed(app, "WEEKLY") == []


@pytest.mark.parametrize("zone", ZONES)
def test_the_week_starts_on_monday_in_seoul_whatever_the_connections_zone(stack, zone):
    app = App(stack, "2026-12-27 23:55", zone)
    last_week, first_minute, last_minutes = join(app), join(app), join(app)
    upload(app, last_week, 1)
    app.move_to("2026-12-28 00:00")
    upload(app, first_minute, 1)
    app.move_to("2027-01-03 18:55")
    upload(app, last_minutes, 1)
    app.move_to("2027-01-03 19:00")
    expected = [(first_minute, "WEEKLY:2026-W53"), (last_minutes, "WEEKLY:2026-W53")]
    assert pushed(app, "WEEKLY", "user", "key") == expected


def test_a_video_push_overtakes_the_weekly_summaries(stack, broker):
    app = App(stack, MONDAY_NOON, broker=broker)
    user = join(app)
    video = app.upload(user, 1, "clip.mp4")
    app.sql("""
        SELECT count(fillmap.log_in(fillmap.sign_up('지도꾼'), 'crowd-' || n, 'ios'))
        FROM generate_series(1, 3000) n;
        INSERT INTO fillmap.videos (user_id, grid_id, file_name)
        SELECT id, 1, 'clip.mp4' FROM fillmap.users""")
    app.new_pushes()
    app.s.sender.kill()
    app.move_to("2027-01-03 19:00")
    app.s.start_sender(max_rate=100)
    wait_until(lambda: len(app.s.emulator.pushes()) > 1, "the summaries to start")

    app.finish_video(video, "clip.mp4", "ready")
    status = "SELECT status::text FROM notify_outbox WHERE category = 'VIDEO'"
    wait_until(lambda: app.s.one(status) == "SENT", "the video push")
    behind = "SELECT count(*) FROM notify_outbox WHERE category = 'WEEKLY' AND status <> 'SENT'"
    assert app.sql(behind)[0][0] > 1500


def test_a_shared_phone_gets_only_the_pushes_of_whoever_is_logged_in(app):
    first, second = app.sign_up("언니"), app.sign_up("동생")

    def recipients():
        for user in (first, second):
            file = f"{uuid.uuid4()}.mp4"
            app.finish_video(app.upload(user, 1, file), file, "ready")
        return pushed(app, "VIDEO", "token", "user")

    app.log_in(first, "family", "ios")
    assert recipients() == [("family", first)]
    app.log_out(first, "family")
    assert recipients() == []
    app.log_in(first, "family", "ios")
    app.log_in(second, "family", "ios")
    assert recipients() == [("family", second)]
    app.log_out(first, "family")  # a request that comes late
    assert recipients() == [("family", second)]


def in_turn(app, first, second):
    """Runs `first` in a transaction, and commits it only once `second` waits for it."""
    with app.connect(autocommit=False) as one, app.connect() as two, ThreadPoolExecutor() as pool:
        try:
            first(one)
            waiter = two.info.backend_pid
            later = pool.submit(second, two)
            blocked = "SELECT pg_blocking_pids(%s) <> '{}'"
            wait_until(lambda: later.done() or app.s.one(blocked, waiter), "the second to wait")
        finally:
            one.commit()
        return later.exception()


def rows_of(app, user):
    """How many rows each of the extension's tables has of this user."""
    tables = app.s.sql("""
        SELECT attrelid::regclass::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE attname = 'user_id' AND relkind = 'r' AND relnamespace = 'notify_ext'::regnamespace
        """)
    query = "SELECT count(*) FROM {} WHERE user_id = %s::text"
    return {t: count for (t,) in tables if (count := app.s.one(query.format(t), user))}


@pytest.mark.parametrize("deletion_first", [False, True], ids=["event_first", "deletion_first"])
def test_an_event_that_races_with_account_deletion_leaves_nothing_behind(app, deletion_first):
    def turn_hot(user, via):
        app.sql("TRUNCATE fillmap.hot_snapshot")
        app.announce_hot_zones(in_seoul(MONDAY_NOON), via=via)

    app.sql("SELECT notify_unschedule('fillmap-hot-zones'), notify_pause('*')")
    app.set_score(1, 100)
    events = {
        "upload": lambda user, via: app.upload(user, 2, "clip.mp4", via=via),
        "badge": lambda user, via: app.award_badge(user, 10, via=via),
        "video": lambda user, via: app.finish_video(videos[user], "clip.mp4", "ready", via=via),
        "hot zone": turn_hot,
        "reminder": lambda _, via: app.remind(in_seoul("2026-12-29 20:00"), via=via),
        "summary": lambda _, via: app.summarise_week(in_seoul("2027-01-03 19:00"), via=via),
        "login": lambda user, via: app.log_in(user, "tablet", "ios", via=via),
        "switch": lambda user, via: app.set_switch(user, "VIDEO", False, via=via),
    }
    videos = {}
    for name, event in events.items():
        user = join(app)
        videos[user] = app.upload(user, 1, "clip.mp4")
        app.upload(user, 1, "clip.mp4")
        app.upload(user, 1, "clip.mp4")  # so that the next upload records a nudge
        assert rows_of(app, user)
        steps = [partial(event, user), lambda via, user=user: app.delete_account(user, via=via)]
        error = in_turn(app, *(reversed(steps) if deletion_first else steps))
        refused = deletion_first and name in ("upload", "badge")
        assert isinstance(error, ForeignKeyViolation) if refused else error is None, name
        assert rows_of(app, user) == {}, name


@pytest.mark.parametrize("upload_first", [False, True], ids=["reminder_first", "upload_first"])
def test_an_upload_that_races_with_the_reminder_leaves_none_waiting(app, upload_first):
    user = join(app)
    upload(app, user, 1)
    app.sql("SELECT notify_pause('REMIND')")
    app.move_to("2026-12-29 19:00")
    steps = [
        lambda via: app.remind(in_seoul("2026-12-29 20:00"), via=via),
        lambda via: app.upload(user, 1, "clip.mp4", via=via),
    ]
    assert in_turn(app, *(reversed(steps) if upload_first else steps)) is None
    assert fates(app, user, "REMIND:2026-12-29") == ([] if upload_first else ["CANCELLED"])
