"""Flags, key files, --check, and a database that is not ready."""

import json
import subprocess

import pytest

from helpers import round_trip
from sender_helpers import edited_key, get, health, wait_for_ok
from stack import build
from stack.emulator import Emulator
from stack.process import ReservedPort, clean_environment


@pytest.fixture(scope="module")
def emulator(tmp_path_factory):
    programs = build.program("notify-fcm-emulator").parent
    with Emulator(programs, tmp_path_factory.mktemp("emulator")) as running:
        yield running


def run(emulator, *flags, **variables):
    """Runs the sender to its end, with its own cluster's address or one where nothing listens."""
    nowhere = ReservedPort()
    env = clean_environment() | {
        "PGHOST": "127.0.0.1",
        "PGPORT": str(nowhere.number),
        "GCE_METADATA_HOST": emulator.metadata_host,
        "NOTIFY_CREDENTIALS": str(emulator.credentials),
        "NOTIFY_CA_FILE": str(emulator.ca_file),
        "NOTIFY_FCM_URL": emulator.url,
    }
    command = [build.program("notify-sender"), *flags]
    done = subprocess.run(command, env=env | variables, capture_output=True, text=True, timeout=30)
    nowhere.close()
    return done


def assert_refused(done, cause):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert "hunter2" not in line


def test_help_and_version(emulator):
    assert "--credentials" in run(emulator, "--help").stdout
    assert run(emulator, "--version").stdout.startswith("notify-sender 0.")


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--pasword=hunter2", "unknown flag --pasword"),
        ("password=hunter2", "a value has no flag"),
        ("--max-rate=-1", "--max-rate must be a whole number"),
        ("--log-format=xml", "text or json"),
        ("--fcm-url=http://127.0.0.1:1", "https://"),
        ("--listen=127.0.0.1:70000", "HOST:PORT"),
        ("--ca-file=/nonexistent", "--ca-file /nonexistent cannot be read"),
        ("--credentials=/nonexistent", "key file /nonexistent cannot be read"),
        ('--credentials={"private_key":"hunter2"}', "not its content"),
        ("--kafka-config=/nonexistent", "cannot read /nonexistent"),
        ("--database=hots=x", 'invalid connection option "hots"'),
        ("--database=password=my hunter2", 'has no "="'),
        ("--database=postgresql://u:hunter2%zz@127.0.0.1", "not a valid connection string"),
        ("--database=jdbc:postgresql://127.0.0.1/db?password=hunter2", "must start with"),
        ("--database=port=abc", "port"),
        ("--database=sslmode=maybe", "sslmode"),
    ],
)
def test_a_bad_flag_gets_one_line_that_names_the_cause(emulator, flag, cause):
    assert_refused(run(emulator, flag), cause)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": "authorized_user"}, 'of type "authorized_user"'),
        ({"type": "external_account"}, 'of type "external_account"'),
        ({"project_info": {}}, "google-services.json"),
        ({"client_email": None}, 'no "client_email"'),
        ({"private_key": "hunter2"}, '"private_key"'),
        ({"project_id": "a/b"}, '"project_id"'),
        ({"token_uri": "http://127.0.0.1:1/token"}, "not https"),
    ],
)
def test_a_bad_key_file_gets_one_line_that_names_the_cause(emulator, tmp_path, fields, cause):
    key = edited_key(emulator, tmp_path / "key.json", **fields)
    assert_refused(run(emulator, f"--credentials={key}"), cause)


def test_the_metadata_server_is_not_asked_without_the_flag(emulator):
    emulator.reset_stats()
    assert_refused(run(emulator, NOTIFY_CREDENTIALS=""), "no credentials")
    assert emulator.stats()["token_requests"] == 0


def test_a_bad_variable_is_refused_like_its_flag(emulator):
    assert_refused(run(emulator, NOTIFY_MAX_RATE="fast"), "--max-rate")


def test_a_refused_login_ends_the_sender(stack):
    s = stack(senders=0)
    assert_refused(run(s.emulator, "--database", s.postgres.conninfo("nobody")), '"nobody"')


def test_it_waits_for_the_server_the_extension_and_its_rights(stack):
    s = stack(create_extension=False)
    s.sql("CREATE ROLE sender LOGIN")
    s.postgres.stop()
    sender = s.start_sender()
    sender.wait_for_log("cannot connect to PostgreSQL")
    s.postgres.start()
    sender.wait_for_log("CREATE EXTENSION notify_ext")
    assert get(sender, "/health")[0] == 503
    s.sql("CREATE EXTENSION notify_ext")
    sender.wait_for_log("GRANT notify_sender")
    s.sql("GRANT notify_sender TO sender")
    round_trip(s)
    assert sender.log().count("CREATE EXTENSION") == 1


def check(s, *flags, user="sender"):
    done = run(s.emulator, "--check", "--database", s.postgres.conninfo(user), *flags)
    lines = [line.split(maxsplit=2) for line in done.stdout.splitlines()]
    assert done.returncode == any(word == "FAIL" for word, _, _ in lines)
    return {name: f"{word} {detail}" for word, name, detail in lines}


def test_check_prints_a_line_for_each_need_and_leaves_no_trace(stack):
    s = stack(broker=True, senders=0)
    wait_for_ok(s, "kafka")
    s.postgres.wait_for_log("created topic " + s.bulk_topic)
    lines = check(s)
    assert list(lines) == ["database", "rights", "version", "kafka", "credentials"]
    assert [line for line in lines.values() if not line.startswith("ok ")] == []
    assert not health(s, "sender")[0]

    s.sql("CREATE ROLE stranger LOGIN")
    s.emulator.fail_token_endpoint("account-not-found")
    lines = check(s, user="stranger")
    assert lines["rights"].startswith("FAIL") and "GRANT notify_sender" in lines["rights"]
    assert lines["credentials"].startswith("FAIL") and "account not found" in lines["credentials"]


def test_the_log_can_be_json_and_holds_no_secret(stack):
    s = stack(senders=0)
    s.start_sender("--log-format=JSON")
    round_trip(s)
    assert s.sender.stop() == 0
    lines = [json.loads(line) for line in s.sender.log().splitlines()]
    assert lines[-1]["message"] == "stopped"
    assert all(line.keys() == {"time", "level", "message"} for line in lines)
    assert "marker" not in s.sender.log()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("invalid-grant", "Invalid JWT Signature"),
        ("wrong-clock", "clock"),
        ("wrong-audience", "audience"),
        ("account-not-found", "account not found"),
        ("invalid-scope", "invalid_scope"),
        ("disabled-client", "disabled_client"),
        ("invalid-request", "invalid_request"),
        ("unsupported-grant-type", "unsupported_grant_type"),
        ("id-token-only", "access_token"),
        ("truncated-body", "access_token"),
        ("rate-limited", "429"),
        ("unavailable", "503"),
        ("bad-gateway", "502"),
        ("reset", "cannot reach"),
    ],
)
def test_each_refusal_of_the_token_endpoint_is_explained(emulator, answer, cause):
    emulator.fail_token_endpoint(answer)
    done = run(emulator, "--check")
    emulator.restore_token_endpoint()
    (line,) = [line for line in done.stdout.splitlines() if " credentials " in line]
    assert line.startswith("FAIL") and cause in line
