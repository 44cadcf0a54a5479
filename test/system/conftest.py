"""Fixtures for the system tests, and the checks that apply to every one of them."""

import contextlib
import re
import secrets
import subprocess

import pytest

from stack import Kafka, Stack, build, installation, process
from stack.logs import crash_restarts, sanitizer_reports
from stack.topics import Topics

# The only reasons for which a test may be skipped: @pytest.mark.needs("pg_cron").
OPTIONAL_PARTS = {
    "pgtap": lambda: installation.has_extension("pgtap"),
    "pg_cron": lambda: installation.has_extension("pg_cron"),
    "a build for an older PostgreSQL": build.older_folder,
    "Debian's PostgreSQL, without a sanitizer": lambda: (
        build.pg_config("bindir").startswith("/usr/lib/postgresql/")
        and not build.option("NOTIFY_SANITIZE")
    ),
    "root's right to mount": lambda: (
        subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0
    ),
}
NOT_INSTALLED = "not installed: "
LOG_TAIL = 6000
STACKS = pytest.StashKey[list[Stack]]()


def pytest_configure(config):
    process.exit_on_signals()
    config.addinivalue_line("markers", "needs(part): skipped, aloud, without this optional part")
    config.addinivalue_line("markers", "crashes_server: the test causes a crash restart on purpose")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for part in marker.args:
            if not OPTIONAL_PARTS[part]():
                pytest.skip(NOT_INSTALLED + part)


def refuse_undeclared_skip(report):
    if report.skipped and NOT_INSTALLED not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"only @pytest.mark.needs may skip a test: {report.longrepr}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_undeclared_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    refuse_undeclared_skip(report)
    if report.failed:
        for number, each in enumerate(item.stash.get(STACKS, []), 1):
            for name, log in each.logs().items():
                report.sections.append((f"stack {number}: {name}", log[-LOG_TAIL:]))


@pytest.fixture(scope="session")
def shared_broker():
    """For tests that leave the broker running. They keep apart by topic prefix."""
    with contextlib.closing(Kafka()) as broker:
        yield broker.start()


@pytest.fixture
def own_broker():
    """A broker that the test may stop, freeze or wipe. Pass it as stack(broker=own_broker)."""
    with contextlib.closing(Kafka()) as broker:
        yield broker.start()


@pytest.fixture(scope="session")
def topics(shared_broker):
    return Topics(shared_broker.address)


@pytest.fixture(params=[False, True], ids=["no_broker", "kafka"])
def broker(request):
    """Runs a test by both routes. Pass it as stack(broker=broker)."""
    return request.param


@pytest.fixture
def stack(request):
    """Starts a cluster, an emulator and senders for this test alone; the arguments are Stack's.

    broker=True is the shared broker. Other keywords are notify_ext settings, as in lease="2s".
    """
    stacks = request.node.stash[STACKS] = []
    arguments = Stack.__init__.__kwdefaults__

    def start(**options):
        settings = dict(options.pop("settings", {}))
        for name in options.keys() - arguments.keys():
            settings[f"notify_ext.{name}"] = options.pop(name)
        if options.get("broker") is True:
            options["broker"] = request.getfixturevalue("shared_broker")
        options.setdefault("topic_prefix", f"test-{secrets.token_hex(4)}.")
        stacks.append(cleanup.push(Stack(settings=settings, **options)))
        return stacks[-1].start()

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(stacks.clear)
        yield start
        for each in stacks:
            check_for_harm(each, request.node.get_closest_marker("crashes_server"))


def check_for_harm(stack, may_crash):
    for name, log in stack.logs().items():
        assert not sanitizer_reports(log), f"{name} has a sanitizer report:\n{log[-LOG_TAIL * 3 :]}"
    for sender in stack.senders:
        assert not sender.crashed, f"{sender.name} crashed:\n{sender.log()[-LOG_TAIL:]}"
    log = stack.postgres.log()
    assert may_crash or not crash_restarts(log), f"the server crashed:\n{log[-LOG_TAIL:]}"
    unknown = re.findall(r'invalid configuration parameter name "(notify_ext\.\w+)"', log)
    assert not unknown, f"no such setting: {unknown}"
