"""notify-fcm-emulator as its clients see it."""

import contextlib
import email.utils
import http.client
import json
import os
import ssl
import struct
import subprocess
import time
from pathlib import Path

import pytest

from emulator_client import (
    DATA,
    GOAWAY,
    GRANT,
    PING,
    RST_STREAM,
    SCOPE,
    SEND,
    Http2,
    curl,
    exchange,
    key_of,
    metadata,
    new_bearer,
    send,
    wait_for_stats,
)
from stack.emulator import Emulator, EmulatorError

BIN = Path(__file__).parents[2] / os.environ.get("NOTIFY_BUILD", "build/pg15") / "bin"
PROGRAM = BIN / "notify-fcm-emulator"
both_versions = pytest.mark.parametrize("version", ["--http2", "--http1.1"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, as making RSA keys is the slow part of a start."""
    return tmp_path_factory.mktemp("fcm")


def fresh(folder, **options):
    (folder / "requests.log").unlink(missing_ok=True)
    return Emulator(BIN, folder, projects=["one", "two"], **options)


@pytest.fixture
def fcm(folder):
    with fresh(folder) as emulator:
        yield emulator


@both_versions
def test_a_key_file_leads_to_a_logged_push(fcm, version):
    bearer = exchange(fcm, version=version).json["access_token"]
    assert len(bearer) == 1000
    before = time.time()
    token, text = 'a"\n한', {"title": "Hi", "body": "\x1b😀"}
    response = send(
        fcm, token, bearer=bearer, version=version, notification=text, data={"notify_id": "7"}
    )
    assert response.json["name"].startswith("projects/one/messages/")
    [push] = fcm.pushes()
    assert (push.token, push.notify_id, push.title, push.body) == (token, 7, "Hi", "\x1b😀")
    assert (push.project, push.status, push.answer) == ("one", 200, "ok")
    assert before <= push.at <= time.time()
    wait_for_stats(fcm, delivered=1, unanswered=0, in_flight=0, connections_open=0)


def test_the_token_endpoint_verifies_the_jwt(fcm):
    key, now = key_of(fcm), int(time.time())

    def refusal(key=key, **claims):
        response = exchange(fcm, key, **claims)
        assert response.status == 400
        return response.json["error_description"]

    assert "Signature" in refusal(key | {"private_key": key_of(fcm, "two")["private_key"]})
    assert "Signature" in refusal(key | {"private_key_id": "another"})
    assert "account not found" in refusal(iss="nobody@example.com")
    assert "audience check" in refusal(aud="https://example.com/token")
    assert "short-lived" in refusal(exp=now + 7200)
    assert "short-lived" in refusal(iat=now - 7200, exp=now - 3600)
    assert "short-lived" in refusal(iat=now + 3600, exp=now + 7200)
    assert "scope" in refusal(scope="")
    assert list(exchange(fcm, scope=SCOPE + "x").json) == ["id_token"]
    for broken in ["", "a.b.c", "e30.e30.%FF", "e30.W10.AAAA"]:
        assert curl(fcm, key["token_uri"], body=GRANT + broken).json["error"] == "invalid_request"
    assert curl(fcm, key["token_uri"], body="a=b").json["error"] == "unsupported_grant_type"
    assert fcm.stats()["tokens_issued"] == 0
    assert exchange(fcm, aud="https://oauth2.googleapis.com/token").json["expires_in"] == 3599


def test_only_a_live_access_token_for_the_project_may_send(fcm):
    bearer = new_bearer(fcm)
    curl(fcm, fcm.url + SEND, body="{}")
    send(fcm, bearer=bearer, path=SEND.replace("one", "two"))
    send(fcm, bearer=bearer, path=SEND.replace("one", "unknown"))
    fcm.revoke_tokens()
    send(fcm, bearer=bearer)
    fcm.set_token_lifetime(0)
    send(fcm)
    assert [(each.status, each.answer) for each in fcm.requests()] == [
        (401, "credentials-missing"),
        (403, "permission-denied"),
        (403, "consumer-invalid"),
        (401, "unauthenticated"),
        (401, "access-token-expired"),
    ]
    assert fcm.pushes() == []


def test_bad_messages_and_dry_runs_are_not_delivered(fcm):
    error = send(fcm, data={"a": "1", "b": 2}).json["error"]
    assert error["status"] == "INVALID_ARGUMENT"
    assert error["details"][0]["fieldViolations"][0]["field"] == "message.data[1].value"
    assert "too large" in send(fcm, data={"a": "x" * 2_000_000}).json["error"]["message"]
    assert send(fcm, top={"validateOnly": True}).status == 200
    assert send(fcm, path="/batch").headers["content-type"].startswith("text/html")
    assert [each.delivered for each in fcm.requests()] == [False] * 3


def test_every_listed_answer_is_given_and_logged_as_listed(fcm):
    listing = subprocess.check_output([PROGRAM, "--list-answers"], text=True)
    rows = [line.split() for line in listing.split("Token endpoint:")[0].splitlines()[1:]]
    bearer = new_bearer(fcm)
    assert len(rows) > 50
    for name, status, word, *_ in (row for row in rows if "hang" not in row[0]):
        fcm.fail(name, name, times=1)
        response = send(fcm, name, bearer=bearer)
        assert response.status == (0 if status == "-" else int(status)) or name == "refused-stream"
        first = next(each for each in fcm.requests() if each.token == name)
        assert (first.answer, first.delivered) == (name, word == "Delivers.")
        if name.startswith("truncated"):
            pytest.raises(ValueError, json.loads, response.text)
        elif response.status >= 400 and response.text.startswith("{"):
            assert response.json["error"]["code"] == response.status


@both_versions
def test_retry_after_comes_in_both_forms_until_the_rules_are_cleared(fcm, version):
    fcm.fail("p*", "quota-exceeded", times=1, retry_after=30)
    fcm.fail("*", "unavailable", retry_after=600, retry_after_as_date=True)
    response = send(fcm, version=version)
    assert response.headers["retry-after"] == "30"
    assert response.json["error"]["details"][0]["errorCode"] == "QUOTA_EXCEEDED"
    date = email.utils.parsedate_to_datetime(send(fcm, version=version).headers["retry-after"])
    assert 600 <= date.timestamp() - fcm.requests()[1].at <= 601
    fcm.clear_rules()
    assert send(fcm, version=version).status == 200
    assert fcm.stats()["answers"] == {"quota-exceeded": 1, "unavailable": 1, "ok": 1}
    fcm.reset_stats()
    assert fcm.stats()["requests"] == 0


@both_versions
def test_latency_delays_answers_and_resets(fcm, version):
    fcm.set_latency(150)
    fcm.fail("lost", "deliver-then-reset")
    for token, status in [("phone", 200), ("lost", 0)]:
        assert send(fcm, token, version=version).status == status
        assert time.time() - fcm.pushes()[-1].at >= 0.15
    wait_for_stats(fcm, delivered=2, unanswered=1, in_flight=0)


def test_goaway_answers_earlier_streams_and_ignores_later_ones(fcm):
    fcm.fail("early", "ok", latency_ms=500)
    with Http2(fcm) as client:
        client.send(1, "early")
        wait_for_stats(fcm, requests=1)
        fcm.goaway()
        client.send(3, "late")
        frames = client.input.read()
    assert struct.pack(">II", 1, 0) + b"session_timed_out" in frames
    assert b"projects/one/messages/" in frames
    assert [each.token for each in fcm.requests()] == ["early"]


def test_a_stream_over_the_limit_ends_the_connection(fcm):
    fcm.fail("*", "hang")
    with Http2(fcm) as client:
        for stream in range(1, 200, 2):
            client.send(stream, "phone")
        wait_for_stats(fcm, in_flight=100, stream_limit_errors=0)
        client.send(201, "phone")
        assert client.read_until(GOAWAY)[1][:8] == struct.pack(">II", 199, 1)
    wait_for_stats(fcm, requests=100, unanswered=100, peak_streams=100, stream_limit_errors=1)


def test_a_refused_stream_leaves_the_connection_usable(fcm):
    fcm.fail("*", "refused-stream", times=1)
    with Http2(fcm) as client:
        client.send(1, "first")
        assert client.read_until(RST_STREAM) == (1, struct.pack(">I", 7))
        client.send(3, "second")
        assert client.read_until(DATA)[0] == 3
    assert [each.token for each in fcm.pushes()] == ["second"]


def test_a_silenced_connection_takes_nothing_until_it_is_dropped(fcm):
    with Http2(fcm) as client:
        client.write(PING, 0, 0, bytes(8))
        client.read_until(PING)
        fcm.silence_connections()
        client.send(1, "unheard")
        assert send(fcm, "heard").status == 200
        wait_for_stats(fcm, connections_open=1)
        fcm.drop_connections()
        wait_for_stats(fcm, connections_open=0)
        with contextlib.suppress(ConnectionResetError):
            assert client.input.read() == b""
    assert [each.token for each in fcm.requests()] == ["heard"]


def test_http1_connections_are_kept_retired_and_left_hanging(fcm):
    context = ssl.create_default_context(cafile=fcm.ca_file)
    client = http.client.HTTPSConnection(fcm.url.removeprefix("https://"), context=context)
    headers = {"Authorization": f"Bearer {new_bearer(fcm)}"}
    with contextlib.closing(client):
        for before in [fcm.stats, fcm.goaway]:
            before()
            client.request("POST", SEND, '{"message":{"token":"a"}}', headers)
            assert "name" in json.load(client.getresponse())
        fcm.fail("a", "deliver-then-hang")
        client.request("POST", SEND, '{"message":{"token":"a"}}', headers)
        wait_for_stats(fcm, in_flight=1)
    wait_for_stats(fcm, in_flight=0, unanswered=1)
    assert [each.connection for each in fcm.pushes()] == [1, 1, 2]


def test_the_token_endpoint_fails_on_request(fcm):
    fcm.fail_token_endpoint("unavailable", times=1)
    assert [exchange(fcm).status, exchange(fcm).status] == [503, 200]
    fcm.fail_token_endpoint("reset")
    assert exchange(fcm).status == 0
    assert metadata(fcm, "instance/service-accounts/default/token").status == 0
    fcm.fail_token_endpoint("hang")
    assert metadata(fcm, "instance/service-accounts/default/token", "-m", "0.2").status == 0
    fcm.restore_token_endpoint()
    assert exchange(fcm).status == 200


def test_a_rotated_key_replaces_the_old_one(fcm):
    old = key_of(fcm)
    fcm.rotate_key()
    assert exchange(fcm, old).json["error"] == "invalid_grant"
    assert exchange(fcm).status == 200
    assert fcm.credentials.stat().st_mode & 0o077 == 0


def test_a_restart_keeps_address_certificate_keys_and_log(fcm):
    send(fcm)
    before = fcm.url, fcm.ca_file.read_text(), key_of(fcm)
    fcm.stop()
    fcm.start()
    assert (fcm.url, fcm.ca_file.read_text(), key_of(fcm)) == before
    send(fcm)
    assert len(fcm.pushes()) == 2


def test_the_metadata_server_needs_its_header(fcm):
    response = metadata(fcm, "project/project-id")
    assert (response.text, response.headers["metadata-flavor"]) == ("one", "Google")
    url = f"http://{fcm.metadata_host}/computeMetadata/v1/project/project-id"
    assert curl(fcm, url).status == 403


def test_control_mistakes_are_named(fcm):
    with pytest.raises(EmulatorError, match='unknown answer "gone"'):
        fcm.fail("a", "gone")
    with pytest.raises(EmulatorError, match='"ms" must be a whole number'):
        fcm.set_latency(-1)
    with pytest.raises(EmulatorError, match="unknown project"):
        fcm.rotate_key("three")
    assert curl(fcm, f"http://{fcm.metadata_host}/stats", "-H", "Origin: null").status == 403


@pytest.mark.parametrize(
    "log, line",
    [
        ("text", 'push to phone  "a\\nb\\u001b[2J\\u009b한"  {"notify_id":"7"}\n'),
        ("compact", "7 1\n"),
        ("none", ""),
    ],
)
def test_each_log_format_keeps_a_push_on_one_line(folder, log, line):
    with fresh(folder, log=log) as fcm:
        send(fcm, notification={"title": "a\nb\x1b[2J\x9b한"}, data={"notify_id": "7"})
        assert fcm.log_file.read_text().partition(" ")[2].lstrip() == line
        assert fcm.stats()["delivered"] == 1


def test_the_fail_flag_sets_a_rule(fcm):
    fcm.stop()
    command = [PROGRAM, "--dir", fcm.folder, "--project", "one", "--fail", "dead*=UNREGISTERED"]
    command += ["--port", fcm.url.rsplit(":")[2]]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            assert "Ready" in run.stderr.readline()
            assert f"--fcm-url {fcm.url} --ca-file {fcm.ca_file}" in run.stderr.readline()
            assert send(fcm, "dead-1", bearer=exchange(fcm).json["access_token"]).status == 404
            assert run.stdout.readline().endswith("no push to dead-1  [404 unregistered]\n")
        finally:
            run.terminate()
    assert run.returncode == 0


def test_a_bad_start_gives_one_line_that_names_the_cause(fcm, tmp_path):
    foreign = tmp_path / "mine.json"
    foreign.write_text('{"client_email": "real@example.com"}')
    for flags, cause in [
        (["--fail", "a=gone"], "unknown answer"),
        (["--project", "../x"], "not a project id"),
        (["--log", "xml"], "--log"),
        (["--latency", "-5"], "--latency"),
        (["--port", "70000"], "--port"),
        (["--port", fcm.url.rsplit(":")[2]], "Address already in use"),
        (["--port", "0", "--dir", fcm.folder], "another emulator"),
        (["--port", "0", "--dir", foreign], "cannot make the folder"),
        (["--port", "0", "--dir", ".", "--project", "mine"], "not a key file of this emulator"),
    ]:
        run = subprocess.run(
            [PROGRAM, *flags], cwd=tmp_path, capture_output=True, text=True, timeout=20
        )
        assert run.returncode > 0 and cause in run.stderr and run.stderr.count("\n") == 1
    assert "real@example.com" in foreign.read_text()
