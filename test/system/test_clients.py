"""examples/clients: the same small program through JDBC, psycopg and node-postgres."""

import shutil
import subprocess
import sys

import pytest

from stack import build
from stack.postgres import PORT

EXAMPLES = build.ROOT / "examples/clients"
PRINTED = [
    "recorded 1",
    "duplicate",
    "inbox Order 1001 has shipped",
    "marked 1",
    "morning 2030-01-01T01:00:00Z",
]


def jdbc(s, folder):
    """The cluster has no TCP port, so the driver goes through junixsocket."""
    url = (
        "jdbc:postgresql://localhost/postgres?user=app"
        "&socketFactory=org.newsclub.net.unix.AFUNIXSocketFactory$FactoryArg"
        f"&socketFactoryArg={s.postgres.folder}/.s.PGSQL.{PORT}"
    )
    jars = "/usr/share/java/postgresql.jar:/usr/share/java/junixsocket-common.jar"
    return ["java", "-XX:TieredStopAtLevel=1", "-cp", jars, folder / "ShipOrder.java", url]


def psycopg(s, folder):
    return [sys.executable, folder / "ship_order.py"]


def node_postgres(s, folder):
    install = ["npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=folder, check=True)
    return ["node", folder / "ship-order.js"]


@pytest.mark.parametrize("client", [jdbc, psycopg, node_postgres])
def test_the_example_ships_an_order_and_its_push_arrives(stack, client, tmp_path):
    s = stack()
    s.sql("""
        CREATE ROLE app LOGIN IN ROLE notify_app, notify_admin;
        CREATE TABLE orders AS SELECT 1001::bigint AS id, false AS shipped;
        GRANT ALL ON orders TO app""")
    folder = shutil.copytree(EXAMPLES, tmp_path / "clients")
    environment = s.postgres.client_environment() | {"PGUSER": "app", "TZ": "America/Los_Angeles"}

    done = subprocess.run(client(s, folder), env=environment, capture_output=True, text=True)

    assert (done.returncode, done.stdout.splitlines()) == (0, PRINTED), done.stderr
    assert s.wait_until_drained() == {"SENT": 1}
    (push,) = s.emulator.pushes()
    assert (push.token, push.data) == ("phone-42", {"order": "1001", "notify_id": "1"})
    assert s.one("SELECT shipped FROM orders")
    assert s.one("SELECT ttl = '3 days', daily_cap FROM notify_categories") == (True, 10)
    assert s.one("SELECT concat_ws(' ', quiet_from, quiet_until) FROM notify_users") == (
        "22:00:00 07:00:00"
    )
    assert (
        s.one("SELECT round(extract(epoch FROM expires_at - now()) / 3600) FROM notify_outbox") == 6
    )
