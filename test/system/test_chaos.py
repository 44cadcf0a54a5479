"""Short chaos runs, and proof that each rule of the checker catches a broken product."""

import pytest

from chaos.checker import Checker
from chaos.evidence import Evidence
from chaos.faults import SCHEDULES
from chaos.plan import Plan
from chaos.run import run
from chaos.summary import Summary

# A busy test machine may take this long to record an answer.
IN_FLIGHT = 2


def checked(folder, sabotage=None, **plan):
    run(Plan(pause=0.4, in_flight=IN_FLIGHT, **plan), folder, sabotage)
    checker = Checker(Evidence.read(folder))
    return {rule: found[:3] for rule, found in checker.breaches().items()}, Summary.of(checker)


def test_every_rule_holds_through_every_fault(tmp_path):
    breaches, summary = checked(tmp_path, size=1000, rate=500)
    assert breaches == {}
    assert summary.faults.keys() == {f.__name__ for series in SCHEDULES["all"] for f in series}
    reasons = {"OPTED_OUT", "RATE_LIMITED", "NO_TOKEN", "EXPIRED", "CANCELLED"}
    assert summary.endings.keys() == {"SENT", "DEAD", *reasons}
    assert all(summary.calls[kind] for kind in ("rolled_back", "unknown", "promoted from standby"))


def test_nothing_repeats_across_restarts_and_rebalances(tmp_path):
    breaches, summary = checked(tmp_path, size=3000, rate=800, faults="restarts")
    assert breaches == {}
    assert summary.faults["restart_sender"] >= 4
    assert summary.traffic["published to Kafka"] > 0
    assert not summary.repeats


def test_nothing_repeats_without_faults(tmp_path):
    breaches, summary = checked(tmp_path, size=3000, rate=3000, faults="none", broker=False)
    assert breaches == {}
    assert summary.traffic["pushes"] > 1000
    assert not summary.repeats


def before_each_claim(statement):
    return f"""
        ALTER PROCEDURE notify_ext.claim RENAME TO real_claim;
        CREATE PROCEDURE notify_ext.claim(INOUT message bytea) LANGUAGE plpgsql AS $$
        BEGIN
            IF pg_try_advisory_xact_lock(1) THEN {statement}; END IF;
            COMMIT;
            CALL notify_ext.real_claim(message);
        END $$"""


SOME_WAITING_ROWS = """
    DELETE FROM notify_ext.work WHERE id IN (
        SELECT id FROM notify_ext.work WHERE state = 'p' AND id % 10 = 0 FOR UPDATE SKIP LOCKED)"""

SABOTAGE = {
    "nothing_lost-a_row": before_each_claim(SOME_WAITING_ROWS),
    "nothing_lost-a_device": "DELETE FROM notify_ext.device WHERE token LIKE 'live-%-1'",
    "true_reasons": "UPDATE notify_ext.category SET daily_cap = 1 WHERE name = 'offer'",
    "right_user": "UPDATE notify_ext.device SET user_id = user_id::int + 1 WHERE token ~ '7-0'",
    "within_caps": "UPDATE notify_ext.category SET daily_cap = 4 WHERE name = 'offer'",
    "no_rolled_back": """
        CREATE EXTENSION dblink;
        ALTER FUNCTION notify_record RENAME TO real_record;
        CREATE FUNCTION notify_record(
            u int, category text, key text, title text, send_at timestamptz, expires_at timestamptz)
            RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            IF dblink_get_connections() IS NULL THEN
                PERFORM dblink_connect('apart', format('host=%s port=%s user=postgres',
                    current_setting('unix_socket_directories'), current_setting('port')));
            END IF;
            RETURN id FROM dblink('apart', format('SELECT real_record(%s, %L, %L, %L)',
                                                  u, category, key, title)) AS r(id bigint);
        END $$""",
    "no_needless_repeat": """
        CREATE SEQUENCE notify_ext.settles;
        ALTER PROCEDURE notify_ext.settle RENAME TO real_settle;
        CREATE PROCEDURE notify_ext.settle(INOUT message bytea) LANGUAGE plpgsql AS $$
        BEGIN
            CALL notify_ext.real_settle(message);
            IF nextval('notify_ext.settles') < 10 THEN RAISE division_by_zero; END IF;
        EXCEPTION WHEN division_by_zero THEN  -- The reply stands, and the writes are undone.
        END $$""",
    "one_for_each_key": before_each_claim("""
        UPDATE notify_ext.message SET key_digest = NULL WHERE id IN (
            SELECT id FROM notify_ext.message WHERE key_digest IS NOT NULL FOR UPDATE SKIP LOCKED)
        """),
    "wanted": """
        ALTER FUNCTION notify_set_preference RENAME TO real_set_preference;
        CREATE FUNCTION notify_set_preference(int, text, boolean)
            RETURNS void LANGUAGE sql AS ''""",
}


@pytest.mark.parametrize("name", SABOTAGE)
def test_the_checker_catches_a_product_that_breaks(name, tmp_path):
    def sabotage(stack):
        stack.sql(SABOTAGE[name])
        stack.sql("ALTER ROLE sender SUPERUSER")

    breaches, _ = checked(tmp_path, sabotage, size=2000, rate=4000, faults="none", broker=False)
    assert name.partition("-")[0] in breaches
