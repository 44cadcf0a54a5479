"""What FillMap's users should receive, worked out from its rules alone, with no database."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, timezone
from typing import NamedTuple

SEOUL = timezone(timedelta(hours=9))
DAY = timedelta(days=1)

GRIDS = range(1, 101)
MISSION_GRIDS = range(3, 101, 3)
DONGS = ("성수동", "연남동", "망원동", "서교동", "한남동", "삼청동", "익선동")
HOT_SCORE = 100
BADGES = {
    1: ("첫 발자국", "uploads", 1),
    2: ("부지런한 기록가", "uploads", 5),
    3: ("골목 감독", "uploads", 10),
    4: ("동네 탐험가", "grids", 5),
    5: ("도시 탐험가", "grids", 10),
    6: ("작심삼일 돌파", "streak", 3),
    7: ("일주일 개근", "streak", 7),
    8: ("미션 해결사", "missions", 3),
    9: ("지도 수집가", "collection", 8),
}
SWITCHES = ("BADGE", "HOTZONE", "REMIND", "VIDEO", "WEEKLY")
ONE_A_DAY = ("BADGE_NEAR", "HOTZONE", "REMIND")
READY = ("영상이 준비됐어요", "지도에서 바로 확인해 보세요.")
FAILED = ("영상을 올리지 못했어요", "영상을 다시 한번 올려 주세요.")
RESULTS = {"ready": READY, "ready_blurred": READY, "unreadable": FAILED, "rejected": FAILED}


def dong_of(grid):
    return DONGS[grid % len(DONGS)]


def start_of(day):
    return datetime.combine(day, time(), SEOUL)


class Push(NamedTuple):
    token: str
    user: int
    key: str
    title: str
    body: str


@dataclass
class Waiting:
    title: str
    body: str
    due: datetime
    expires: datetime | None


@dataclass
class User:
    id: int
    quiet: tuple[time, time] | None
    tokens: set[str] = field(default_factory=set)
    switched_off: set[str] = field(default_factory=set)
    uploads: list[tuple[datetime, int]] = field(default_factory=list)
    days: set[date] = field(default_factory=set)
    badges: set[int] = field(default_factory=set)
    waiting: dict[str, Waiting] = field(default_factory=dict)
    spent_keys: set[str] = field(default_factory=set)
    last_sent: dict[str, date] = field(default_factory=dict)

    def grids(self, before=None):
        return {grid for at, grid in self.uploads if before is None or at < before}

    def streak(self, last_day):
        return next(n for n in range(len(self.days) + 1) if last_day - n * DAY not in self.days)

    def quiet_until(self, now):
        if self.quiet:
            begin, end = self.quiet
            for day in (now.date() - DAY, now.date()):
                until = datetime.combine(day if begin < end else day + DAY, end, SEOUL)
                if datetime.combine(day, begin, SEOUL) <= now < until:
                    return until
        return None


class Model:
    """`seen` counts what happened, so that a test can tell that its story met every rule."""

    def __init__(self, now):
        self.now = now
        self.users = {}
        self.videos = {}
        self.scores = {}
        self.hot = set()
        self.seen = Counter()

    def sign_up(self, user, quiet):
        self.users[user] = User(user, quiet)

    def log_in(self, user, token):
        for other in self.users.values():
            if token in other.tokens and other.id != user:
                other.tokens.remove(token)
                self.seen["token moved"] += 1
        self.users[user].tokens.add(token)

    def log_out(self, user, token):
        self.seen["logout" if token in self.users[user].tokens else "late logout"] += 1
        self.users[user].tokens.discard(token)

    def set_switch(self, user, switch, enabled):
        off = self.users[user].switched_off
        (off.discard if enabled else off.add)(switch)

    def delete_account(self, user):
        self.seen["deleted with a push waiting"] += bool(self.users.pop(user).waiting)
        self.videos = {id: video for id, video in self.videos.items() if video[0] != user}

    def upload(self, who, grid, file, video):
        user, today = self.users[who], self.now.date()
        self.videos[video] = (who, file)
        user.uploads.append((self.now, grid))
        user.days.add(today)
        self._cancel(user, f"REMIND:{today}", "an upload")
        counts = {
            "uploads": len(user.uploads),
            "grids": len(user.grids()),
            "streak": user.streak(today),
            "missions": len(user.grids().intersection(MISSION_GRIDS)),
            "collection": 100 * len(user.grids()) // len(GRIDS),
        }
        for badge, (name, axis, threshold) in BADGES.items():
            if badge in user.badges:
                continue
            if counts[axis] >= threshold:
                user.badges.add(badge)
                self._cancel(user, f"BADGE_NEAR:{badge}", "the badge")
                body = f"「{name}」 배지가 보관함에 들어왔어요."
                self._record(user, f"BADGE:{badge}", "새 배지를 받았어요", body)
            elif counts[axis] == threshold - 1 and axis != "collection":
                body = f"하나만 더 채우면 「{name}」 배지를 받아요."
                self._record(user, f"BADGE_NEAR:{badge}", "배지까지 딱 한 걸음", body)

    def replace_video(self, video, file):
        self.videos[video] = (self.videos[video][0], file)
        self.seen["video replaced"] += 1

    def finish_video(self, video, file, result):
        who, current = self.videos.get(video, (None, None))
        if file == current:
            self._record(self.users[who], f"VIDEO:{video}:{file}", *RESULTS[result])
        else:
            self.seen["late result"] += 1

    def advance(self, now):
        """Moves to a time at which the hot set is looked at, and does what else is due then."""
        self.now = now
        today = now.date()
        was_hot, self.hot = self.hot, {g for g, score in self.scores.items() if score >= HOT_SCORE}
        entered = self.hot - was_hot
        for user in self.users.values():
            for grid in entered and entered & user.grids():
                body = f"지금 {dong_of(grid)}에 사람들이 모이고 있어요."
                self._record(user, f"HOTZONE:{today}:{grid}", "내가 채운 곳이 핫존이 됐어요", body)
            if now.hour >= 20 and today - DAY in user.days and today not in user.days:
                self._evening_without_upload(user, today)
            if now.isoweekday() == 7 and now.time() in (time(19), time(19, 30)):
                self._summarise(user, today)

    def deliver(self, arrived):
        """The pushes that should go out now.

        Order is not promised, so of several that are due together under one cap, any one may get
        the place. `arrived` settles that, and nothing else.
        """
        first = defaultdict(set)
        for push in arrived:
            first[push.user].add(push.key)
        pushes = []
        for user in self.users.values():
            due = [key for key, waiting in user.waiting.items() if waiting.due <= self.now]
            for key in sorted(due, key=lambda key: key not in first[user.id]):
                waiting, kind = user.waiting[key], key.partition(":")[0]
                fate = self._fate(user, kind, waiting)
                self.seen[f"{kind} {fate}"] += 1
                if fate == "sent":
                    user.last_sent[kind] = self.now.date()
                    text = (waiting.title, waiting.body)
                    pushes += [Push(token, user.id, key, *text) for token in user.tokens]
                if waiting.due <= self.now:
                    del user.waiting[key]
                    user.spent_keys.add(key)
        return pushes

    def _fate(self, user, kind, waiting):
        if kind.removesuffix("_NEAR") in user.switched_off:
            return "switched off"
        if waiting.expires and self.now >= waiting.expires:
            return "expired"
        if until := user.quiet_until(self.now):
            waiting.due = until
            return "in quiet hours"
        if not user.tokens:
            return "without a phone"
        if kind in ONE_A_DAY and user.last_sent.get(kind) == self.now.date():
            if kind == "BADGE_NEAR":
                waiting.due = start_of(self.now.date() + DAY)
            return "over the cap"
        return "sent"

    def _evening_without_upload(self, user, today):
        days = user.streak(today - DAY) + 1
        if self.now.minute == 0:
            body = f"자정 전에 영상을 올리면 {days}일 연속이에요."
            midnight = start_of(today + DAY)
            self._record(user, f"REMIND:{today}", "오늘 기록이 아직 없어요", body, midnight)
        elif self.now.time() >= time(23, 55):
            for badge, (_, axis, _) in BADGES.items():
                if axis == "streak":
                    self._cancel(user, f"BADGE_NEAR:{badge}", "a broken streak")

    def _summarise(self, user, sunday):
        monday = start_of(sunday - 6 * DAY)
        videos = sum(at >= monday for at, _ in user.uploads)
        grids = len(user.grids() - user.grids(before=monday))
        if grids:
            body = f"영상 {videos}개를 올리고 새 격자 {grids}칸을 채웠어요."
        elif videos:
            body = f"익숙한 곳에서 영상 {videos}개를 남겼어요."
            self.seen["week without a new grid"] += 1
        else:
            return
        year, week, _ = sunday.isocalendar()
        self._record(user, f"WEEKLY:{year}-W{week:02}", "이번 주 나의 지도", body)

    def _record(self, user, key, title, body, expires=None):
        if key not in user.spent_keys:
            user.waiting.setdefault(key, Waiting(title, body, self.now, expires))

    def _cancel(self, user, key, cause):
        if user.waiting.pop(key, None):
            self.seen[f"cancelled by {cause}"] += 1
