"""Runs the test suites for `make test`, and ends with the line `N passed, N failed`."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from stack import Stack, build, installation
from stack.logs import crash_restarts, sanitizer_reports
from stack.process import run_main, scratch_folder

TEST = build.ROOT / "test"
TIMEOUT = 600


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)  # For want of an optional part.

    def count(self, name: str, passed: bool) -> None:
        if passed:
            self.passed += 1
        else:
            self.failed.append(name)


def run(command: Sequence[str | Path], env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=env,
        cwd=build.ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=TIMEOUT,
    )


def scripts_in(folder: str, pattern: str) -> list[Path]:
    return [path for path in sorted((TEST / folder).glob("*.sql")) if pattern in path.stem]


def check_server(stack: Stack, tally: Tally) -> None:
    log = stack.postgres.log()
    if crash_restarts(log) or sanitizer_reports(log):
        print(log[-20000:])
        tally.failed.append("the server crashed, or a sanitizer reported")


def unit(tally: Tally, pattern: str) -> None:
    for folder in sorted(path for path in (TEST / "unit").iterdir() if path.is_dir()):
        program = build.program(f"unit_{folder.name}")
        report = scratch_folder("unit") / "report.json"
        flags = ["--gtest_brief=1", f"--gtest_filter=*{pattern}*", f"--gtest_output=json:{report}"]
        done = run([program, *flags], {"RC_PARAMS": "seed=1", **os.environ})
        suites = json.loads(report.read_text())["testsuites"] if report.exists() else []
        before = len(tally.failed)
        for case in (case for suite in suites for case in suite["testsuite"]):
            passed = case["result"] == "COMPLETED" and "failures" not in case
            tally.count(f"{program.name}: {case['classname']}.{case['name']}", passed)
        if len(tally.failed) == before and (done.returncode != 0 or not (suites or pattern)):
            tally.failed.append(f"{program.name} crashed, or has no test")
        if len(tally.failed) > before:
            print(done.stdout)


def count_tap(tally: Tally, name: str, output: str, finished: bool) -> None:
    results = re.findall(r"^(?:not )?ok \d+.*", output, re.MULTILINE)
    for line in results:
        passed = line.startswith("ok") and not re.search(r"# *(SKIP|TODO)", line, re.IGNORECASE)
        tally.count(f"{name}: {line}", passed)
    plans = re.findall(r"^1\.\.(\d+)", output, re.MULTILINE)
    if not finished or not results or plans != [str(len(results))]:
        tally.failed.append(f"{name} stopped early, or did not keep to its plan")


def pgtap(tally: Tally, pattern: str) -> None:
    """Each file runs in a transaction, in a database of its own that the worker does not serve."""
    if not installation.has_extension("pgtap"):
        tally.not_run.append("the pgTAP suite (not installed: pgtap)")
        return
    psql = [build.pg_program("psql"), "-XAtq", "--set=ON_ERROR_STOP=1"]
    with Stack(create_extension=False) as stack:
        for number, script in enumerate(scripts_in("pgtap", pattern)):
            database = f"pgtap_{number}"
            stack.postgres.create_database(database)
            setup = "CREATE EXTENSION notify_ext; CREATE EXTENSION pgtap"
            steps = ["-c", setup, "-c", "BEGIN", "-f", script, "-c", "ROLLBACK"]
            done = run([*psql, *steps], stack.postgres.client_environment(database))
            before = len(tally.failed)
            count_tap(tally, script.name, done.stdout, done.returncode == 0)
            if len(tally.failed) > before:
                print(f"{script.name}:", re.sub(r"(?m)^ok \d+.*\n", "", done.stdout), sep="\n")
        check_server(stack, tally)


def regress(tally: Tally, pattern: str) -> None:
    """Each file gets an empty database. Its output stays in the build folder."""
    work = build.folder() / "regress"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    (work / "sql").symlink_to(TEST / "sql")
    (work / "expected").symlink_to(build.ROOT / "expected")
    pg_regress = Path(build.pg_config("pgxs")).parents[1] / "test/regress/pg_regress"
    flags = [f"--inputdir={work}", f"--outputdir={work}", f"--bindir={build.pg_config('bindir')}"]
    with Stack(create_extension=False) as stack:
        for script in scripts_in("sql", pattern):
            done = run([pg_regress, *flags, script.stem], stack.postgres.client_environment())
            tally.count(script.name, done.returncode == 0)
            if done.returncode != 0:
                diffs = work / "regression.diffs"
                print(done.stdout, diffs.read_text() if diffs.exists() else "")
                print(f"If that is right: cp {work}/results/{script.stem}.out expected/")
        check_server(stack, tally)


def system(tally: Tally, pattern: str) -> None:
    report = scratch_folder("pytest") / "report.xml"
    flags = ["-k", pattern] if pattern else [f"--numprocesses={min(os.cpu_count() or 1, 4)}"]
    command = [sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", *flags]
    status = subprocess.run(["setpriv", "--pdeathsig=TERM", *command], cwd=build.ROOT).returncode
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        name = f"{case.get('classname')}::{case.get('name')}"
        if (skip := case.find("skipped")) is not None:  # conftest.py fails any undeclared skip.
            tally.not_run.append(f"{name} ({skip.get('message')})")
        else:
            tally.count(name, case.find("failure") is None and case.find("error") is None)
    nothing_collected = 5
    if status not in (0, nothing_collected) and not tally.failed:
        tally.failed.append(f"pytest ended with status {status}")


SUITES: dict[str, Callable[[Tally, str], None]] = {
    suite.__name__: suite for suite in (unit, pgtap, regress, system)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("-k", default="", help="only the tests or files with this in their name")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"no suite named {', '.join(unknown)}; there are {', '.join(SUITES)}")

    total = Tally()
    for name in arguments.suites or SUITES:
        tally, started = Tally(), time.monotonic()
        SUITES[name](tally, arguments.k)
        if tally == Tally() and not arguments.k:
            tally.failed.append("the suite has no test")
        print(f"{name}: {tally.passed} ok in {time.monotonic() - started:.1f} s")
        total.passed += tally.passed
        total.failed += [f"{name}: {failure}" for failure in tally.failed]
        total.not_run += tally.not_run
    if total == Tally():
        total.failed.append(f"no test matches {arguments.k!r}")
    for test in total.not_run:
        print("NOT RUN", test)
    for failure in total.failed:
        print("FAILED", failure)
    print(f"{total.passed} passed, {len(total.failed)} failed")
    return 1 if total.failed else 0


if __name__ == "__main__":
    run_main(main)
