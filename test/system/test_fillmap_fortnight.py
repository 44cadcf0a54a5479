"""Two weeks of FillMap across a new year. Every push must be one that the model expects."""

import random
import re
import uuid
from collections import Counter
from datetime import date, datetime, time

import pytest

from fillmap_app import ZONES, App
from fillmap_model import DAY, GRIDS, RESULTS, SEOUL, SWITCHES, Model
from helpers import call
from stack import wait_until

pytestmark = pytest.mark.needs("pg_cron")

USERS = 1000
DAYS = [date(2026, 12, 28) + n * DAY for n in range(14)]
TIMES = [time(0), time(8, 30), time(13), time(20), time(21), time(22), time(23), time(23, 55)]
SUNDAY_TIMES = sorted([*TIMES, time(19), time(19, 30)])
QUIET_HOURS = [None] * 8 + [(time(19, 45), time(22)), (time(19, 45), time(7))]

# The story proves little unless it comes to each of these.
SITUATIONS = {
    *(f"{kind} sent" for kind in (*SWITCHES, "BADGE_NEAR")),
    *(f"{kind} switched off" for kind in (*SWITCHES, "BADGE_NEAR")),
    *(f"cancelled by {cause}" for cause in ("an upload", "the badge", "a broken streak")),
    *("BADGE_NEAR over the cap", "HOTZONE over the cap", "REMIND expired", "VIDEO without a phone"),
    *("logout", "late logout", "token moved", "deleted with a push waiting"),
    *("video replaced", "late result", "week without a new grid"),
}


class Story:
    """Seeded users, whose every act is done to both the app and the model."""

    def __init__(self, app, model, seed):
        self.app, self.model, self.random = app, model, random.Random(seed)
        self.habits = {}
        self.phones = {}  # each user's own, whoever is logged in on it
        self.encoding = []

    def both(self, act, *arguments):
        getattr(self.app, act)(*arguments)
        getattr(self.model, act)(*arguments)

    def sign_up(self):
        user, quiet = self.app.sign_up("지도꾼"), self.random.choice(QUIET_HOURS)
        self.model.sign_up(user, quiet)
        if quiet:
            hours = {"quiet_from": quiet[0], "quiet_until": quiet[1]}
            call(self.app.s, "notify_set_user", user, via=self.app.session, **hours)
        keenness = self.random.choice([0.005, 0.01, 0.02, 0.04, 0.15])
        self.habits[user] = keenness, self.random.sample(GRIDS, self.random.choice([1, 4, 12, 30]))
        self.phones[user] = f"phone-{user}"
        for token in self.random.choices([[], ["phone"], ["phone", "tablet"]], [1, 16, 3])[0]:
            self.log_in(user, f"{token}-{user}")

    def log_in(self, user, token):
        self.app.log_in(user, token, self.random.choice(["ios", "android", "web"]))
        self.model.log_in(user, token)

    def some_users(self, count):
        return self.random.sample(list(self.model.users), count)

    def file_name(self):
        video, attempt = (uuid.UUID(int=self.random.getrandbits(128)) for _ in range(2))
        return f"{video}-{attempt}.mp4"

    def change_accounts(self):
        """Records nothing, so no push is in flight while its phone or its switch changes."""
        for user in self.some_users(3):
            self.both("set_switch", user, self.random.choice(SWITCHES), self.random.random() < 0.3)
        leaver, returner, lender, borrower = self.some_users(4)
        self.both("log_out", leaver, self.phones[leaver])
        self.log_in(returner, self.phones[returner])
        self.log_in(borrower, self.phones[lender])
        if self.random.random() < 0.5:
            self.both("log_out", lender, self.phones[lender])
        if self.random.random() < 0.5:
            waiting = [user.id for user in self.model.users.values() if user.waiting]
            self.both("delete_account", self.random.choice(self.some_users(1) + waiting[:1]))
            self.sign_up()

    def use_the_map(self):
        """A user uploads once at most, so no upload cancels a push that is in flight."""
        encoded, self.encoding = self.encoding, []
        for video, file in self.random.sample(encoded, len(encoded) // 10):
            self.encoding.append((video, file))  # a slow one, whose result comes twice
        for video, _ in self.random.sample(encoded, len(encoded) // 20):
            self.replace(video)  # before its result comes
        for video, file in encoded:
            self.both("finish_video", video, file, self.random.choice(list(RESULTS)))
        for video, _ in self.random.sample(encoded, len(encoded) // 20):
            self.replace(video)
        for user in self.model.users:
            keenness, haunts = self.habits[user]
            if self.random.random() < keenness:
                grid, file = self.random.choice(haunts), self.file_name()
                video = self.app.upload(user, grid, file)
                self.model.upload(user, grid, file, video)
                self.encoding.append((video, file))
        for grid in self.random.sample(GRIDS[:12], 2):
            self.model.scores[grid] = self.random.choice([0, 99, 100, 250])
            self.app.set_score(grid, self.model.scores[grid])

    def replace(self, video):
        if video in self.model.videos:
            self.encoding.append((video, self.file_name()))
            self.both("replace_video", *self.encoding[-1])


def compare(app, model):
    arrived = app.new_pushes()
    got, expected = Counter(arrived), Counter(model.deliver(arrived))
    assert got == expected, f"at {model.now}: extra {got - expected}, missing {expected - got}"
    return len(arrived)


@pytest.mark.parametrize(("zone", "kafka"), list(zip(ZONES, [False, True, False], strict=True)))
def test_a_fortnight_of_pushes_is_what_the_model_expects(stack, zone, kafka):
    app = App(stack, "2026-12-27 23:56", zone, broker=kafka)
    model = Model(None)
    story = Story(app, model, seed=2027)
    for _ in range(USERS):
        story.sign_up()

    pushes = 0
    for day in DAYS:
        for at in SUNDAY_TIMES if day.isoweekday() == 7 else TIMES:
            now = datetime.combine(day, at, SEOUL)
            app.move_to(now)
            model.advance(now)
            pushes += compare(app, model)
            story.change_accounts()
            story.use_the_map()
            pushes += compare(app, model)

    assert not SITUATIONS - {situation for situation, count in model.seen.items() if count}
    assert len(app.s.emulator.requests()) == pushes > 10 * USERS
    known = {int(user) for (user,) in app.sql("SELECT DISTINCT user_id FROM notify_outbox")}
    assert known <= model.users.keys()
    if kafka:
        # After a jump of the clock the sender seems silent until its next heartbeat, and waiting
        # rows are overdue, so that it takes those without Kafka.
        query = "SELECT detail FROM notify_health WHERE component = 'sender'"
        hinted = wait_until(lambda: re.search(r"via Kafka: (\d+)", app.s.one(query)), "a heartbeat")
        assert int(hinted[1]) > pushes / 2
