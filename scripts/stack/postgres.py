"""A private PostgreSQL cluster, reachable only through a socket in a folder of its own."""

import contextlib
import ctypes
import datetime
import math
import mmap
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psycopg
import psycopg.sql
from psycopg.conninfo import make_conninfo

from . import build, installation
from .process import Process, clean_environment, scratch_folder
from .waiting import StackError, wait_until

Settings = Mapping[str, object]
Connection = psycopg.Connection[tuple[Any, ...]]

# It only names the socket file; nothing listens on TCP.
PORT = 5432
_CLOCK_LIBRARY = "libshifted_clock.so"
_STOP_SIGNALS = {"smart": signal.SIGTERM, "fast": signal.SIGINT, "immediate": signal.SIGQUIT}


def _config_line(name: str, value: object) -> str:
    text = ("on" if value else "off") if isinstance(value, bool) else str(value)
    return "{} = '{}'\n".format(name, text.replace("\\", "\\\\").replace("'", "''"))


class Postgres(Process):
    """Preloads notify_ext, and pg_cron where it is installed. A setting of None is left out.

    With `fake_clock`, `set_clock` moves the server's wall clock. With `standby_of`, the cluster
    is a streaming standby of that one.
    """

    fatal_signal = signal.SIGQUIT

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        fake_clock: bool = False,
        standby_of: "Postgres | None" = None,
    ) -> None:
        self.folder = installation.give_to_server(scratch_folder("pg"))
        super().__init__("postgres", self.folder / "postgres.log")
        self.data = self.folder / "data"
        self.database = "postgres"
        self._clock_file = self.folder / "clock" if fake_clock else None
        self._session: Connection | None = None
        preload = [name for name in ("notify_ext", "pg_cron") if installation.has_extension(name)]
        self.settings: dict[str, object] = {
            "listen_addresses": "",
            "port": PORT,
            "unix_socket_directories": self.folder,
            "shared_preload_libraries": ",".join(preload),
            "cron.host": self.folder if "pg_cron" in preload else None,
            "dynamic_shared_memory_type": "mmap",  # Leaves nothing in /dev/shm after a kill.
            "shared_buffers": "32MB",
            "fsync": False,
            "wal_retrieve_retry_interval": "100ms",
            "timezone": "UTC",
            "log_timezone": "UTC",
            "log_line_prefix": "%m [%p] %b: ",
            **installation.search_paths(),
            **(settings or {}),
        }
        if standby_of is None:
            subprocess.run(["cp", "-a", installation.empty_cluster(), self.data], check=True)
        else:
            options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
            source = standby_of.conninfo()
            installation.run_as_server("pg_basebackup", "-D", self.data, "-d", source, *options)
        if self._clock_file:
            self._write_for_server(self._clock_file, "\0" * 8)
            self._copy_for_server(_CLOCK_LIBRARY)

    def start(self) -> "Postgres":
        self._write_settings()
        server = installation.path("bindir") / "postgres"
        # Through env, so that only the server gets the preloaded libraries.
        variables = [f"{name}={value}" for name, value in self._server_environment().items()]
        command = ["env", *variables, server, "-D", self.data]
        self.spawn(command, setpriv=installation.setpriv_flags())
        self.wait_for_log("database system is ready to accept")
        return self

    def stop(self, mode: str = "fast", timeout: float = 30) -> int | None:
        """`mode` is smart, fast or immediate, as for pg_ctl."""
        self._close_session()
        return self.end_with(_STOP_SIGNALS[mode], timeout)

    def restart(self, mode: str = "fast", settings: Settings | None = None) -> None:
        self.stop(mode)
        self.settings.update(settings or {})
        self.start()

    def reload(self, settings: Settings | None = None) -> None:
        """Changes settings, and returns once the server has told every process to reread them."""
        self.settings.update(settings or {})
        self._write_settings()
        loaded = "SELECT pg_conf_load_time()"
        before = self.one(loaded)
        self.send_signal(signal.SIGHUP)
        wait_until(lambda: self.one(loaded) != before, "the reload")
        # The postmaster accepts a connection only after it has signalled all its children.
        self.connect().close()

    def close(self) -> None:
        self._close_session()
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def create_database(self, name: str) -> None:
        with self.connect() as session:
            session.execute(f"CREATE DATABASE {psycopg.sql.Identifier(name).as_string(session)}")

    def use_database(self, name: str) -> None:
        """Makes it the one that `sql` and `connect` reach."""
        self._close_session()
        self.database = name

    def conninfo(self, user: str = installation.SUPERUSER, database: str | None = None) -> str:
        return make_conninfo(
            host=str(self.folder),
            port=self.settings["port"],
            user=user,
            dbname=database or self.database,
        )

    def client_environment(self, database: str | None = None) -> dict[str, str]:
        """An environment in which psql, pgbench or pg_dump reaches this cluster."""
        return {
            **clean_environment(),
            "PGHOST": str(self.folder),
            "PGPORT": str(self.settings["port"]),
            "PGUSER": installation.SUPERUSER,
            "PGDATABASE": database or self.database,
        }

    def connect(
        self,
        user: str = installation.SUPERUSER,
        database: str | None = None,
        autocommit: bool = True,
    ) -> Connection:
        return psycopg.connect(
            self.conninfo(user, database), autocommit=autocommit, prepare_threshold=None
        )

    def sql(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Runs a statement as the superuser, in a session kept open, and returns its rows."""
        if self._session is None or self._session.closed:
            self._session = self.connect()
        cursor = self._session.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def one(self, query: str, *parameters: object) -> Any:
        """The one row of a query, or its value if it has one column; None if there is no row."""
        rows = self.sql(query, *parameters)
        if len(rows) > 1:
            raise StackError(f"expected one row, got {len(rows)}: {query}")
        if not rows:
            return None
        return rows[0][0] if len(rows[0]) == 1 else rows[0]

    @contextlib.contextmanager
    def frozen(self, backend: int) -> Iterator[None]:
        """Suspends one process of this cluster, at a moment when it is idle and holds no lock."""
        idle = """
            SELECT wait_event_type IN ('Client', 'Extension') AND xact_start IS NULL
            FROM pg_stat_activity WHERE pid = %s"""

        def freeze_if_idle() -> bool:
            os.kill(backend, signal.SIGCONT)
            wait_until(lambda: self.one(idle, backend), f"process {backend} to be idle")
            os.kill(backend, signal.SIGSTOP)
            status = Path(f"/proc/{backend}/status")
            wait_until(lambda: "(stopped)" in status.read_text(), f"process {backend} to stop")
            return self.one(idle, backend)

        if self.one("SELECT count(*) FROM pg_stat_activity WHERE pid = %s", backend) != 1:
            raise StackError(f"{backend} is not a process of this cluster")
        try:
            wait_until(freeze_if_idle, f"process {backend} to stop while idle")
            yield
        finally:
            os.kill(backend, signal.SIGCONT)

    def kafka_config_file(self, properties: Mapping[str, str]) -> Path:
        """Writes librdkafka properties, and the files they name, where the server can read them."""
        lines = []
        for name, value in properties.items():
            if name.endswith(".location"):
                self._write_for_server(self.folder / name, Path(value).read_text())
                value = str(self.folder / name)
            lines.append(f"{name}={value}\n")
        path = self.folder / "kafka.properties"
        self._write_for_server(path, "".join(lines))
        return path

    def set_clock(self, moment: datetime.datetime | str) -> None:
        """Moves the wall clock to a moment with a UTC offset, from where it runs on."""
        if self._clock_file is None:
            raise StackError("set_clock needs a cluster made with fake_clock=True")
        if isinstance(moment, str):
            moment = datetime.datetime.fromisoformat(moment)
        if moment.tzinfo is None:
            raise StackError(f"{moment} has no UTC offset")
        with self._clock_file.open("r+b") as file, mmap.mmap(file.fileno(), 8) as shared:
            # One aligned store, so that the server never reads half of a shift.
            ctypes.c_int64.from_buffer(shared).value = math.ceil(
                (moment.timestamp() - time.time()) * 1e6
            )

    def advance_clock(self, by: datetime.timedelta) -> None:
        self.set_clock(self.one("SELECT clock_timestamp()") + by)

    def _close_session(self) -> None:
        if self._session is not None:
            self._session.close()

    def _write_settings(self) -> None:
        lines = [_config_line(n, v) for n, v in self.settings.items() if v is not None]
        self._write_for_server(self.data / "postgresql.conf", "".join(lines))

    @staticmethod
    def _write_for_server(path: Path, text: str) -> None:
        draft = path.with_suffix(".new")
        draft.write_text(text)
        draft.chmod(0o600)
        installation.give_to_server(draft).replace(path)

    def _copy_for_server(self, library: str) -> str:
        copy = shutil.copy(build.existing(build.folder() / library), self.folder)
        return str(installation.give_to_server(Path(copy)))

    def _server_environment(self) -> dict[str, object]:
        preload = list(build.sanitizer_runtime())
        # Postgres leaves its memory to the operating system at exit.
        variables: dict[str, object] = {"ASAN_OPTIONS": "detect_leaks=0"}
        if preload:
            preload.append(self._copy_for_server("libsanitizer_first.so"))
        if self._clock_file:
            preload.append(str(self.folder / _CLOCK_LIBRARY))
            variables["SHIFTED_CLOCK_FILE"] = self._clock_file
        return {**variables, "LD_PRELOAD": ":".join(preload)}
