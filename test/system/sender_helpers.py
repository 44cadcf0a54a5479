"""What the sender's tests share. `s` is a Stack."""

import json
import re
import urllib.error
import urllib.request

from stack.waiting import wait_until

# With no retries, whatever costs one ends DEAD, and whatever ends SENT has cost none.
NO_RETRIES = {"max_retries": 0, "retry_base": "100ms"}


def health(s, component):
    return s.one("SELECT ok, detail FROM notify_health WHERE component = %s", component)


def wait_for_problem(s, component, words):
    wait_until(
        lambda: (row := health(s, component)) and not row[0] and words in row[1],
        lambda: f"{words!r} in {health(s, component)}",
    )


def wait_for_ok(s, component):
    wait_until(lambda: health(s, component)[0], lambda: f"ok in {health(s, component)}")


def wait_for_requests(s, count):
    wait_until(lambda: s.emulator.stats()["requests"] >= count, f"{count} requests")


def last_error(s, notification):
    return s.one("SELECT last_error FROM notify_outbox WHERE id = %s", notification)


def get(sender, path):
    """(status, text) from the sender's own HTTP port."""
    sender.wait_for_log("metrics and health at ")
    url = re.search(r"health at (http://127\.0\.0\.1:\d+)", sender.log(this_run=True))[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = direct.open(url + path, timeout=10)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def metrics(sender):
    """As {'requests_total{outcome="held"}': 3.0}."""
    lines = re.findall(r"^notify_sender_(\S+) (\S+)$", get(sender, "/metrics")[1], re.MULTILINE)
    return {name: float(value) for name, value in lines}


def edited_key(emulator, path, **fields):
    """A copy of the emulator's key file. A field set to None is left out."""
    key = json.loads(emulator.credentials.read_text()) | fields
    path.write_text(json.dumps({name: value for name, value in key.items() if value is not None}))
    return path
