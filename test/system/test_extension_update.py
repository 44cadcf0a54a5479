"""ALTER EXTENSION UPDATE must leave what CREATE EXTENSION makes.

Each released version's install script is kept in test/releases, and is updated here.
"""

import secrets
import subprocess

import pytest

from stack import build, installation

# Without row and array types, which newer servers list too, and which go with their owner.
MEMBERS = """
    SELECT o.type, o.identity
    FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid,
         pg_identify_object(d.classid, d.objid, 0) o
    WHERE d.deptype = 'e' AND e.extname = 'notify_ext'
      AND (d.classid, d.objid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'i')"""
DUMPED = """
    SELECT 'dumped: ' || relation::regclass || ' ' || condition
    FROM pg_extension, unnest(extconfig, extcondition) t(relation, condition)
    WHERE extname = 'notify_ext'"""

# What a made-up next version changes, and a word of the difference if its update forgets that.
CHANGES = {
    "ALTER TABLE notify_ext.later ADD note text;": "note text",
    "ALTER TABLE notify_ext.later ALTER id SET DEFAULT 7;": "DEFAULT 7",
    "ALTER TABLE notify_ext.later SET (fillfactor = 70);": "fillfactor",
    "CREATE INDEX later_by_id ON notify_ext.later (id);": "later_by_id",
    "INSERT INTO notify_ext.later (id) VALUES (12345);": "12345",
    "SELECT pg_extension_config_dump('notify_ext.later', '');": "dumped: notify_ext.later",
    "CREATE OR REPLACE FUNCTION notify_ext.later() RETURNS int RETURN 2;": "RETURN 2",
    "ALTER FUNCTION notify_ext.later() SET search_path = pg_catalog;": "search_path",
    "REVOKE ALL ON FUNCTION notify_ext.later() FROM PUBLIC;": "REVOKE ALL",
    "COMMENT ON SCHEMA notify_ext IS 'Reworded';": "Reworded",
    "ALTER EXTENSION notify_ext DROP TABLE notify_ext.later_too;": "member: table",
}
ADDITIONS = """
    CREATE TABLE notify_ext.later (id integer);
    CREATE TABLE notify_ext.later_too ();
    CREATE FUNCTION notify_ext.later() RETURNS int RETURN 1;
"""


def describe(s, version, update_to=None):
    """Installs in a new database, and returns a set with a text for each object, right and row."""
    database = f"install_{secrets.token_hex(4)}"
    s.postgres.create_database(database)
    with s.postgres.connect(database=database) as session:
        session.execute(f"CREATE EXTENSION notify_ext VERSION '{version}'")
        if update_to:
            session.execute(f"ALTER EXTENSION notify_ext UPDATE TO '{update_to}'")
        session.execute("DELETE FROM notify_ext.installation")  # Its one row is random.
        facts = {row[0] for row in session.execute(DUMPED)}
        # pg_dump knows every property of every kind of object, but leaves out an extension's.
        for kind, name in session.execute(MEMBERS).fetchall():
            facts.add(f"member: {kind} {name}")
            session.execute(f"ALTER EXTENSION notify_ext DROP {kind} {name}")
    command = [build.pg_program("pg_dump"), "--restrict-key=fixed"]
    dump = subprocess.check_output(command, env=s.postgres.client_environment(database), text=True)
    for entry in dump.split("\n--\n-- "):
        # Grants come in the order in which they were made, which does not matter.
        facts |= set(entry.splitlines()) if "; Type: ACL;" in entry else {entry}
    return facts


def differences(fresh, updated):
    return "\n".join(
        [f"only in a fresh install: {fact}" for fact in sorted(fresh - updated)]
        + [f"only in an updated install: {fact}" for fact in sorted(updated - fresh)]
    )


@pytest.fixture
def current():
    return build.option("CMAKE_PROJECT_VERSION")


def script_for(versions):
    return installation.path("sharedir") / "extension" / f"notify_ext--{versions}.sql"


@pytest.fixture
def offer():
    """Gives the server an install script, as for "2", or an update script, as for "1--2"."""
    written = set()

    def write(versions, script):
        written.add(path := script_for(versions))
        path.write_text(script)
        path.chmod(0o644)

    yield write
    for path in written:
        path.unlink()


def test_every_version_updates_to_what_a_fresh_install_has(stack, offer, current):
    s = stack(create_extension=False)
    versions = {current}
    for script in (build.ROOT / "test/releases").glob("notify_ext--*.sql"):
        if (version := script.stem.removeprefix("notify_ext--")) != current:
            offer(version, script.read_text())
            versions.add(version)
    fresh = describe(s, current)
    assert any("CREATE FUNCTION public.notify_record(" in fact for fact in fresh)
    for version in versions:
        found = differences(fresh, describe(s, version, update_to=current))
        assert not found, f"from {version}:\n{found}"


def test_the_comparison_notices_whatever_an_update_script_forgets(stack, offer, current):
    s = stack(create_extension=False)
    offer("later", script_for(current).read_text() + ADDITIONS + "\n".join(CHANGES))
    fresh = describe(s, "later")

    def found_without(forgotten):
        offer(f"{current}--later", ADDITIONS + "\n".join(c for c in CHANGES if c != forgotten))
        return differences(fresh, describe(s, current, update_to="later"))

    assert found_without(None) == ""
    for change, sign in CHANGES.items():
        assert sign in found_without(change), change
