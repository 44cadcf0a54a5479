"""Tests cannot disturb each other, and a run cannot be green without running them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ready, record, titles
from stack import build


def test_two_stacks_share_no_rows_roles_messages_or_pushes(stack):
    one, other = (ready(stack(broker=True, lease="1h")) for _ in range(2))
    one.sql("CREATE ROLE only_here")
    assert record(one, "key", title="one") == record(other, "key", title="other")
    assert one.wait_until_drained() == other.wait_until_drained() == {"SENT": 1}
    assert (titles(one), titles(other)) == (["one"], ["other"])
    assert other.one("SELECT to_regrole('only_here')") is None


@pytest.mark.needs("pgtap")
@pytest.mark.parametrize(
    ("script", "arguments", "status", "output"),
    [
        ("SELECT plan(1); SELECT pass();", [], 0, "1 passed, 0 failed"),
        ("SELECT plan(1); SELECT pass();", ["-k", "typo"], 1, "no test matches"),
        ("SELECT plan(1); SELECT skip('later', 1);", [], 1, "0 passed, 1 failed"),
        ("SELECT plan(2); SELECT pass();", [], 1, "stopped early"),
        (None, [], 1, "the suite has no test"),
    ],
    ids=["sound", "filtered_out", "skipped", "cut_short", "empty"],
)
def test_a_run_is_green_only_if_its_tests_ran(tmp_path, script, arguments, status, output):
    (tmp_path / "pgtap").mkdir()
    if script:
        (tmp_path / "pgtap/sample.sql").write_text(script)
    program = f"""
import pathlib, run_tests
run_tests.TEST = pathlib.Path({str(tmp_path)!r})
run_tests.run_main(run_tests.main)"""
    done = python("-c", program, "pgtap", *arguments)
    assert (done.returncode, output in done.stdout) == (status, True), done.stdout


def test_a_system_test_that_skips_itself_fails(tmp_path):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_sample.py").write_text("import pytest\ndef test_it(): pytest.skip('later')\n")
    done = python("-m", "pytest", "-q", tmp_path)
    assert (done.returncode, "1 failed" in done.stdout) == (1, True), done.stdout


def python(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(build.ROOT / "scripts")}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=120
    )
