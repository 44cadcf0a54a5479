"""python3 ship_order.py, with psycopg 3. It connects by PGHOST, PGDATABASE and PGUSER."""

from datetime import UTC, datetime, time, timedelta

import psycopg
from psycopg.types.json import Jsonb

USER = 42


def ship(db: psycopg.Connection, order: int) -> None:
    with db.transaction():
        db.execute("UPDATE orders SET shipped = true WHERE id = %s", [order])
        (notification,) = db.execute(
            "SELECT notify_record(%s, 'orders', %s, title => %s, data => %s, expires_at => %s)",
            [
                USER,
                f"shipped:{order}",
                f"Order {order} has shipped",
                Jsonb({"order": order}),
                datetime.now(UTC) + timedelta(hours=6),
            ],
        ).fetchone()
    print("duplicate" if notification is None else f"recorded {notification}")


def read_inbox(db: psycopg.Connection) -> None:
    query = "SELECT id, title FROM notify_inbox(%s, max_rows => %s)"
    titles = dict(db.execute(query, [USER, 20]).fetchall())
    for title in titles.values():
        print("inbox", title)
    marked = db.execute("SELECT notify_mark_read(%s, ids => %s)", [USER, list(titles)])
    print("marked", *marked.fetchone())


with psycopg.connect(autocommit=True) as db:
    db.execute(
        "SELECT notify_define_category(%s, daily_cap => %s, ttl => %s, quiet => %s)",
        ["orders", 10, timedelta(days=3), "ignore"],
    )
    db.execute("SELECT notify_register_device(%s, %s, %s)", [USER, "phone-42", "android"])
    db.execute(
        "SELECT notify_set_user(%s, time_zone => %s, quiet_from => %s, quiet_until => %s)",
        [USER, "Asia/Seoul", time(22), time(7)],
    )
    ship(db, 1001)
    ship(db, 1001)
    read_inbox(db)
    morning = db.execute("SELECT notify_user_time(%s, %s)", [USER, datetime(2030, 1, 1, 10)])
    print(f"morning {morning.fetchone()[0].astimezone(UTC):%FT%TZ}")
