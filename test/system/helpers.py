"""Short ways to call the SQL interface. `s` is a Stack; `via` is a session other than its own."""

from psycopg.types.json import Jsonb


def call(s, function, *arguments, via=None, **named):
    """SELECT function(arguments, name => value), with a dict as jsonb."""
    slots = ["%s"] * len(arguments) + [f"{name} => %s" for name in named]
    values = [Jsonb(v) if isinstance(v, dict) else v for v in (*arguments, *named.values())]
    query = f"SELECT {function}({', '.join(slots)})"
    return via.execute(query, values).fetchone()[0] if via else s.one(query, *values)


def define(s, category="news", daily_cap=None, **named):
    call(s, "notify_define_category", category, daily_cap, **named)


def register(s, user=1, token=None, platform="android", **named):
    """The token is phone-<user> unless given."""
    call(s, "notify_register_device", user, token or f"phone-{user}", platform, **named)


def ready(s, users=1, **category):
    """Defines the category `news`, gives users 1 to `users` a phone each, and returns `s`."""
    define(s, **category)
    query = "SELECT notify_register_device(u, 'phone-' || u, 'android') FROM {} u"
    s.sql(query.format("generate_series(1, %s::int)"), users)
    return s


def record(s, key, user=1, category="news", **named):
    """The title is the key unless given."""
    return call(s, "notify_record", user, category, key, **{"title": key, **named})


def record_many(s, count, key="many", users=1, category="news"):
    """Records `count` in one transaction, spread over users 1 to `users`, and returns the ids."""
    query = """
        SELECT notify_record(1 + n %% %s, %s, %s || ':' || n, title => %s || ':' || n)
        FROM generate_series(0, %s - 1) n"""
    return [row[0] for row in s.sql(query, users, category, key, key, count)]


def outcome(s, notification):
    """(status, reason)"""
    return s.one("SELECT status::text, reason::text FROM notify_outbox WHERE id = %s", notification)


def titles(s):
    """Of every push delivered so far, in order of arrival."""
    return [push.title for push in s.emulator.pushes()]


def delivered_ids(s):
    """Sorted, with repeats."""
    return sorted(push.notify_id for push in s.emulator.pushes())


def tokens(s):
    """The registered devices, as {token: user}."""
    return dict(s.sql("SELECT token, user_id::text FROM notify_devices"))


def round_trip(s):
    """Sends a push to a user of its own. What was ready to go before it has then had its turn."""
    define(s, "marker")
    register(s, "marker")
    key = s.one("SELECT gen_random_uuid()::text")
    s.wait_for_status(record(s, key, "marker", "marker", title="marker"), "SENT")
