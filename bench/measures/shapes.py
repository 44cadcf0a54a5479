"""Workloads other than the one that `drain` uses."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from .. import layout
from ..contender import BODY, TITLE, TOKEN, numbers
from ..delivery import RATE, Delivery, Expected, drain_backlog, settle_database, warm_up
from ..notify_ext import CONTENT, NotifyExt, record_call
from ..run import Figures, Run, check, labelled

SMALL = 100
TEMPLATE = "{count, plural, one {# parcel} other {# parcels}} for {name}"
LOCALES = ("en", "ko", "de", "pt-BR")
ZONES = "(ARRAY['America/New_York', 'Asia/Seoul', 'Europe/Berlin'])[1 + u % 3]"
# Every other user is in the middle of quiet hours, and the rest are 12 hours from it.
QUIET_MIDDLE = f"(now() AT TIME ZONE {ZONES} + u % 2 * interval '12 hours')::time"


@dataclass(frozen=True)
class Shape:
    """SQL over u, which numbers the rows from `first`. Each user has `each` of them in a row."""

    user: str = "u"
    token: str = TOKEN
    arguments: str = CONTENT
    category: tuple[str, ...] = ()
    profile: str = ""
    shuffled: bool = False
    each: Callable[[int], int] = lambda count: 1
    expected: Callable[[int], Expected] = Expected
    broker: bool = True


SHAPES = {
    "integer ids": Shape(),
    "text ids": Shape(user="'user-' || md5(u::text) || '@example.com'"),
    "uuid ids": Shape(user="md5(u::text)::uuid"),
    "random order": Shape(shuffled=True),
    "one user's devices": Shape(expected=lambda count: Expected(1, devices=count // 10)),
    "one user's notifications": Shape(each=lambda count: count),
    "4 KB payloads": Shape(
        arguments=f"'{TITLE}', '{BODY}', jsonb_build_object('blob', (SELECT "
        "string_agg(md5(n::text), '') FROM generate_series(1, 110) n) || u)"
    ),
    "20% dead tokens": Shape(
        token=f"CASE WHEN u % 5 = 0 THEN 'gone' ELSE '' END || {TOKEN}",
        expected=lambda count: Expected(count, unsent=count // 5, refused=count // 5),
    ),
    "10% retries": Shape(
        token=f"'flaky' || {TOKEN}", expected=lambda count: Expected(count, refused=None)
    ),
    "templates": Shape(
        arguments="template => 'parcels', vars => jsonb_build_object('count', u % 3, 'name', u)",
        profile=f"locale => (ARRAY{list(LOCALES)})[1 + u % {len(LOCALES)}]",
    ),
    "digests of 10": Shape(
        category=("digest => '1 second'",),
        each=lambda count: 10,
        expected=lambda count: Expected(count, unsent=None),
    ),
    "half in quiet hours": Shape(
        profile=f"time_zone => {ZONES}, quiet_from => {QUIET_MIDDLE} - interval '4 hours', "
        f"quiet_until => {QUIET_MIDDLE} + interval '4 hours'",
        expected=lambda count: Expected(count // 2),
    ),
    "no broker": Shape(broker=False),
}


def _record(system: NotifyExt, shape: Shape, first: int, count: int) -> float:
    """Sets up users from number `first` on, and returns the seconds that recording took."""
    category, each, devices = f"shape-{first}", shape.each(count), shape.expected(count).devices
    system.define_category(category, *shape.category)
    users = numbers(count // each if devices == 1 else 1, first)
    tokens = f"{users}, generate_series(1, {devices}) device"
    layout.add_devices(system.postgres, shape.user, f"{shape.token} || device", tokens)
    if shape.profile:
        system.call_each(f"notify_set_user({shape.user}, {shape.profile})", users)
    order = "ORDER BY random()" if shape.shuffled else ""
    rows = f"(SELECT u, n FROM {users}, generate_series(1, {each}) n {order}) rows"
    call = record_call(shape.user, "'event:' || n", category, shape.arguments)
    started = time.monotonic()
    recorded = system.call_each(call, rows)
    elapsed = time.monotonic() - started
    check("the count of recorded rows", recorded, count if devices == 1 else 1)
    return elapsed


def _time_small(system: NotifyExt, shape: Shape, first: int) -> Figures:
    """With delivery on."""
    delivery = Delivery(system)
    recording = _record(system, shape, first, SMALL)
    recorded_at = time.monotonic()
    delivering = delivery.wait(shape.expected(SMALL)) - recorded_at
    return {"small, record and deliver (ms)": (recording + delivering) * 1000}


def _time_large(system: NotifyExt, shape: Shape, first: int, large: int) -> Figures:
    seconds = _record(system, shape, first, large)
    settle_database(system)
    expected = shape.expected(large)
    drained = drain_backlog(system, expected)
    figures = {"record (a second)": large / seconds} if expected.devices == 1 else {}
    kept = (RATE, "CPU, all (µs each)", "CPU, all of PostgreSQL (µs each)")
    return figures | {label: drained[label] for label in kept}


def shapes(run: Run) -> Figures:
    """Recording and draining 100 rows and 100,000 of each shape; one user has 10,000 devices."""
    figures, large = {}, max(run.scaled(100_000) // SMALL, 1) * SMALL
    for broker in (True, False):
        with run.ours(broker=broker, settings={"notify_ext.retry_base": "20ms"}) as system:
            system.add_users(large // 2)
            warm_up(system, large // 2)
            system.emulator.fail("gone*", "unregistered")
            system.emulator.fail("flaky*", "internal", probability=0.1, seed=1)
            for locale in LOCALES:
                define = "SELECT notify_define_template('parcels', %s, %s, %s)"
                system.postgres.sql(define, locale, TEMPLATE, BODY)
            firsts = {
                name: number * (large + SMALL)
                for number, (name, shape) in enumerate(SHAPES.items(), 1)
                if shape.broker == broker
            }
            delivery = Delivery(system)
            system.set_delivery(True)
            system.record_audience(1, "once the sender has seen the gate open")
            delivery.wait(Expected(1))
            small = {name: _time_small(system, SHAPES[name], firsts[name]) for name in firsts}
            system.set_delivery(False)
            for name, first in firsts.items():
                drained = _time_large(system, SHAPES[name], first + SMALL, large)
                figures |= labelled(name, small[name] | drained)
    return figures
