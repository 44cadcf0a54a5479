"""Set-up that is too slow through the public functions. Only this file knows the private tables."""

from concurrent.futures import ThreadPoolExecutor

from stack import Postgres

_COLUMNS = """
SELECT attname FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_NOTIFICATIONS_A_USER = 20


def add_devices(postgres: Postgres, user: str, token: str, source: str) -> None:
    postgres.sql(
        "INSERT INTO notify_ext.device (refreshed_at, user_id, token, platform, kind) "
        f"SELECT now(), ({user})::text, {token}, 'android', 'token' FROM {source}"
    )


def remove_unfinished(postgres: Postgres) -> None:
    postgres.sql("DELETE FROM notify_ext.message WHERE id IN (SELECT id FROM notify_ext.work)")
    postgres.sql("TRUNCATE notify_ext.work")


def add_history(postgres: Postgres, count: int) -> None:
    """Copies a notification that was really sent, over 25 days: inside the default retention."""
    model = postgres.one("SELECT max(id) FROM notify_ext.outcome WHERE status = 's'")
    first = postgres.one("SELECT nextval('notify_ext.message_id')")
    postgres.sql("SELECT setval('notify_ext.message_id', %s)", first + count)
    series = f"(SELECT generate_series(0, {count - 1}) AS n) series"
    at = f"now() - interval '26 days' + n * (interval '25 days' / {count})"
    times = ("created_at", "due_at", "finished_at", "published_at", "charged_at", "sent_at")
    changed = dict.fromkeys(times, at) | {
        "id": f"{first} + n",
        "user_id": f"(1 + n / {_NOTIFICATIONS_A_USER})::text",
        "event_key": "'history:' || n",
        "key_digest": "md5(n::text)::uuid",
    }

    def copy_into(table: str) -> None:
        with postgres.connect() as session:
            columns = [name for (name,) in session.execute(_COLUMNS, [table])]
            values = ", ".join(changed.get(name, f"model.{name}") for name in columns)
            source = f"{table} model, {series} WHERE model.id = {model}"
            session.execute(f"INSERT INTO {table} SELECT {values} FROM {source}")
            session.execute(f"VACUUM (FREEZE, ANALYZE) {table}")

    with ThreadPoolExecutor() as threads:
        list(threads.map(copy_into, ["notify_ext.message", "notify_ext.outcome"]))
    postgres.sql(f"""
        INSERT INTO notify_ext.tally
            (finished_at, count, delay_sum_us, delay_max_us, category_id, status, reason, campaign)
        SELECT hours.at, hours.count, 0, 0, category_id, status, reason, ''
        FROM (SELECT {at} AS at, least(10000, {count} - n) AS count
              FROM generate_series(0, {count - 1}, 10000) n) hours,
             notify_ext.outcome WHERE id = {model}""")
