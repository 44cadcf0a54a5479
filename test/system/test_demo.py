"""`make demo` and `make dev`, after their build step."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from stack import build


@pytest.fixture
def launch():
    """Starts a script, and afterwards checks that it left nothing in its temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)

        def start(script, broker):
            return subprocess.Popen(
                [sys.executable, build.ROOT / "scripts" / script, "--broker", broker],
                env={**os.environ, "TMPDIR": folder},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )

        yield start
        assert list(Path(folder).iterdir()) == []


@pytest.mark.parametrize("choice", ["private", "none", "running"])
def test_the_demo_tells_its_story(launch, request, choice):
    broker = {"private": "", "none": "none"}.get(choice)
    if broker is None:
        broker = request.getfixturevalue("shared_broker").address
    demo = launch("demo.py", broker)
    output, _ = demo.communicate(timeout=300)
    assert demo.returncode == 0, output
    for shown in ('ana-phone got "Order 1001 has shipped"', "RATE_LIMITED", "OPTED_OUT", "404"):
        assert shown in output


def test_a_mistyped_broker_is_refused_by_name(launch):
    demo = launch("demo.py", "no-port")
    output, _ = demo.communicate(timeout=60)
    assert demo.returncode != 0
    assert "BROKER is none or host:port, not 'no-port'" in output


@pytest.mark.parametrize("ending", ["quit", "SIGTERM"])
def test_dev_prints_the_push_that_its_own_suggestion_sends(launch, ending):
    with launch("dev.py", "none") as dev:
        for line in dev.stdout:
            if line.startswith("  SELECT"):
                print(line, file=dev.stdin, flush=True)
            if line.startswith("[push]"):
                break
        assert line == '[push] my-phone got "Your order has shipped"\n'
        if ending == "SIGTERM":
            dev.terminate()
            dev.wait(60)
        dev.communicate(timeout=60)
    assert dev.returncode == {"quit": 0, "SIGTERM": 128 + signal.SIGINT}[ending]
