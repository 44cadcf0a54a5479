"""The benchmark's own code, at a tiny size. It checks its counts itself; speed is never judged."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from stack import build

TINY = ["--contenders=notify_ext", "--rows=500", "--seconds=1", "--hold=1", "--runs=1"]


def bench(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "bench", *arguments],
        cwd=build.ROOT,
        env={**os.environ, "PYTHONPATH": str(build.ROOT / "scripts")},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("measure", "label"),
    [
        ("drain", "FCM in 0 ms: rate (a second)"),
        ("urgent", "FCM in 0 ms: p99 (ms)"),
        ("calls", "large: erase_user (ms)"),
        ("history", "finished: notify_status (ms)"),
    ],
)
def test_a_measure_passes_its_own_counts(measure, label, tmp_path):
    results = tmp_path / "results.json"
    done = bench(measure, *TINY, "--broker=none", "--fcm-latency=0", f"--json={results}")
    assert done.returncode == 0, done.stderr
    [figures] = json.loads(results.read_text())[measure]["runs"]["notify_ext"]
    assert figures[label] > 0


def test_kept_results_give_medians_verdicts_and_a_chart(tmp_path):
    rate, cpu = "FCM in 0 ms: rate (a second)", "FCM in 0 ms: CPU, all (µs each)"
    runs = {
        "notify_ext": [{rate: each, cpu: 90} for each in (30_000, 10_000, 25_000)],
        "river": [{rate: 10_000, cpu: 150}],
    }
    drain = {"machine": "a machine", "rows": 500_000, "seconds": 1, "hold": 1, "runs": runs}
    results, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    results.write_text(json.dumps({"drain": drain}))
    done = bench(f"--load={results}", f"--chart={chart}")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert f"{rate} 25,000 (10,000 to 30,000) 10,000 2.50" in lines, done.stderr
    assert f"holds {rate} is 2.50; at least 2 times river" in lines
    assert f"MISSED {cpu} is 0.60; at most 0.5 times river" in lines
    bars = ElementTree.parse(chart).findall("{*}rect")[1:]
    assert [int(bar.get("width")) for bar in bars] == [220, 88, 132, 220]
