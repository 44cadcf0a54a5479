"""deploy/monitoring, as shipped, on a real Prometheus that scrapes a real stack."""

import contextlib
import json
import re
import subprocess
import urllib.parse
import urllib.request

import pytest

from helpers import ready, record
from sender_helpers import NO_RETRIES
from stack import build, wait_until
from stack.process import Process, ReservedPort

FOLDER = build.ROOT / "deploy/monitoring"
ALERTS = (FOLDER / "alerts.yml").read_text()
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())


def test_promtool_passes_every_alert():
    done = subprocess.run(
        ["promtool", "test", "rules", FOLDER / "alerts_test.yml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    tested = re.findall(r"alertname: (\w+)", (FOLDER / "alerts_test.yml").read_text())
    assert set(re.findall(r"alert: (\w+)", ALERTS)) == set(tested)


def test_every_alert_is_documented_and_points_into_the_runbook():
    headings = re.findall(r"^## (.*)", (build.ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"runbook: (.*)", ALERTS)) <= set(headings)
    documented = re.findall(r"`(Notify\w+)`", (build.ROOT / "docs/monitoring.md").read_text())
    assert set(re.findall(r"alert: (\w+)", ALERTS)) == set(documented)


def adapted(name, folder, changes):
    text = (FOLDER / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    (folder / name).write_text(text)
    return folder / name


class Prometheus:
    def __init__(self, s, cleanup):
        ports = [cleanup.enter_context(contextlib.closing(ReservedPort())) for _ in range(3)]
        sender, exporter, self.address = (port.address for port in ports)
        s.start_sender(f"--listen={sender}")
        s.sql("CREATE ROLE prometheus LOGIN IN ROLE notify_monitor")
        changes = {"/var/run/postgresql": str(s.postgres.folder), "15s": "250ms"}
        queries = adapted("sql-exporter.yml", s.folder, changes)
        changes = {
            "127.0.0.1:9464": sender,
            "127.0.0.1:9237": exporter,
            "scrape_interval: 15s": "scrape_interval: 500ms\n  evaluation_interval: 500ms",
            "alerts.yml": str(FOLDER / "alerts.yml"),
        }
        config = adapted("prometheus.yml", s.folder, changes)
        for program, file, address in [
            ("prometheus-sql-exporter", queries, exporter),
            ("prometheus", config, self.address),
        ]:
            process = Process(program, s.folder / f"{program}.log")
            cleanup.callback(process.kill)
            storage = [f"--storage.tsdb.path={s.folder}/tsdb"] if program == "prometheus" else []
            process.spawn(
                [program, f"--config.file={file}", f"--web.listen-address={address}", *storage]
            )
        process.wait_for_log("Server is ready")

    def ask(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=30) as response:
            return json.load(response)["data"]

    def series(self, query):
        return self.ask("query", query=query)["result"]

    def wait_for(self, query):
        return wait_until(lambda: self.series(query), query, timeout=60)


@pytest.fixture
def watched(stack):
    s = ready(stack(database="app", senders=0, **NO_RETRIES), users=2)
    with contextlib.ExitStack() as cleanup:
        yield s, Prometheus(s, cleanup)


def test_every_query_of_the_dashboard_and_the_alerts_finds_its_series(watched):
    s, prometheus = watched
    s.emulator.fail("phone-2", "invalid-argument")
    for user in (1, 2, 3):
        record(s, "k", user, campaign='봄 "sale"\n')
    prometheus.wait_for('sql_notify_campaigns{col="percent_done"} == 100')
    prometheus.wait_for('sql_notify_outcomes{col="sent"} == 1')
    prometheus.wait_for("notify_sender_info")

    variables = {"__rate_interval": "1m"}
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            metric, label = re.fullmatch(
                r"label_values\((\w+), (\w+)\)", variable["query"]
            ).groups()
            values = prometheus.ask(f"label/{label}/values", **{"match[]": metric})
            (variables[variable["name"]],) = values
    shown = {}
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            query = re.sub(r"\$(\w+)", lambda name: variables[name[1]], target["expr"])
            for each in prometheus.wait_for(query):
                legend = target["legendFormat"].replace("{{", "{").replace("}}", "}")
                shown[panel["title"], legend.format(**each["metric"])] = float(each["value"][1])
    assert shown["Health", "gate"] == 1
    assert shown["Success rate, last 24 hours", "news"] == 0.5
    assert shown["Outcomes, last 24 hours", "no_token"] == 1
    assert shown["Campaigns", '봄 "sale"'] == 100

    # promtool's series are made up, so see that the real ones have those names and labels.
    for selector in set(re.findall(r"\b(?:up|sql_\w+|notify_sender_\w+)\{[^}]*\}", ALERTS)):
        prometheus.wait_for(selector)
    s.configure(enabled=False)
    prometheus.wait_for('ALERTS{alertname="NotifyDeliveryBroken", component="gate"}')

    s.postgres.stop()
    prometheus.wait_for('ALERTS{alertname="NotifySenderWaiting"}')
    prometheus.wait_for('changes(sql_notify_health{col="read_at"}[3s]) == 0')
    s.postgres.start()
    prometheus.wait_for('changes(sql_notify_health{col="read_at"}[3s]) > 0')
