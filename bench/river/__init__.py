"""River with the Firebase Admin SDK for Go as a contender. The program is in this folder."""

import contextlib
import functools
import json
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from stack import Postgres, StackError, build
from stack.emulator import Emulator
from stack.process import Process, clean_environment, scratch_folder

from ..contender import BODY, DATA, POSTGRES_SETTINGS, TITLE, TOKEN, Contender, Processes, numbers

_TUNING = {"GOGC": "1600", "GODEBUG": "gcshrinkstackoff=1"}


@functools.cache
def program() -> Path:
    if not shutil.which("go"):
        raise StackError("River needs Go (https://go.dev/dl); --contenders can leave it out")
    path = build.folder() / "river-peer"
    command = ["go", "build", "-buildvcs=false", "-o", path]
    if subprocess.run(command, cwd=Path(__file__).parent).returncode != 0:
        raise StackError("bench/river did not build")
    return path


@dataclass
class River(Contender):
    latency_ms: int = 0

    def start(self, cleanup: contextlib.ExitStack) -> None:
        folder = scratch_folder("river")
        self.postgres = Postgres({**POSTGRES_SETTINGS, "shared_preload_libraries": None})
        cleanup.callback(self.postgres.close)
        self.postgres.start()
        self.postgres.sql("CREATE TABLE device (token text PRIMARY KEY, user_id bigint NOT NULL)")
        self.postgres.sql("CREATE INDEX ON device (user_id)")
        # Parallel workers would put the cost of our counting on River's bill.
        self.postgres.sql("SET max_parallel_workers_per_gather = 0")
        programs = build.program("notify-fcm-emulator").parent
        self.emulator = cleanup.enter_context(
            Emulator(programs, folder / "emulator", latency_ms=self.latency_ms, log="none")
        )
        self._command = [program(), f"-database={self.postgres.conninfo()}"]
        self._worker = Process("River", folder / "river.log")
        cleanup.callback(self._worker.kill)
        flags = [
            f"-fcm-url={self.emulator.url}",
            f"-ca-file={self.emulator.ca_file}",
            f"-credentials={self.emulator.credentials}",
            f"-workers={5000 if self.latency_ms else 2000}",
        ]
        self._worker.spawn([*self._command, *flags, "work"], _TUNING)
        self._worker.wait_for_log("ready")
        # These GIN indexes serve only searches of jobs, and every change of state pays for them.
        self.postgres.sql("DROP INDEX river_job_args_index, river_job_metadata_index")

    def add_users(self, count: int) -> None:
        self.postgres.sql(f"INSERT INTO device SELECT {TOKEN}, u FROM {numbers(count)}")

    def record_audience(self, count: int, key: str) -> None:
        content = json.dumps({"key": key, "title": TITLE, "body": BODY, "data": json.loads(DATA)})
        command = [*self._command, f"-users={count}", f"-content={content}", "insert"]
        subprocess.run(command, env=clean_environment() | _TUNING, check=True)

    def set_delivery(self, on: bool) -> None:
        worker = self._worker
        before = worker.log().count("switched")
        worker.send_signal(signal.SIGUSR1 if on else signal.SIGUSR2)
        worker.wait_for(lambda: worker.log().count("switched") > before, "switching")

    def statuses(self) -> dict[str, int]:
        query = """
            SELECT count(*) FILTER (WHERE state = 'completed'),
                   count(*) FILTER (WHERE state <> 'completed') FROM river_job"""
        return dict(zip(("SENT", "PENDING"), self.postgres.one(query), strict=True))

    def programs(self) -> Processes:
        return {"sender": [self._worker.pid]}
