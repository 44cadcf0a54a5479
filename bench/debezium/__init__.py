"""Debezium's outbox router on standalone Kafka Connect, as the relay's peer."""

import contextlib
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition

from stack import Kafka, Postgres, wait_until
from stack.kafka import jars
from stack.process import Process, ReservedPort, scratch_folder
from stack.topics import Topics

from ..broker import new_topic_prefix
from ..contender import POSTGRES_SETTINGS, Processes, numbers

_PARTITIONS = 6  # as on our own topics
_STRINGS = "org.apache.kafka.connect.storage.StringConverter"
_JVM = ["-Xms2g", "-Xmx2g", "-XX:+UseParallelGC", "-XX:-UsePerfData"]
_WORKER = {
    "key.converter": _STRINGS,
    "value.converter": _STRINGS,
    "plugin.discovery": "service_load",
    "producer.linger.ms": 20,
    "producer.batch.size": 256 << 10,
}
_CONNECTOR = {
    "name": "outbox",
    "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
    "database.hostname": "127.0.0.1",
    "database.user": "debezium",
    "database.dbname": "postgres",
    "database.sslmode": "disable",
    "plugin.name": "pgoutput",
    "table.include.list": "public.outbox",
    "snapshot.mode": "no_data",
    "extended.headers.enabled": "false",
    "max.batch.size": 8192,
    "max.queue.size": 32768,
    "poll.interval.ms": 10,
    "transforms": "outbox",
    "transforms.outbox.type": "io.debezium.transforms.outbox.EventRouter",
}
_OUTBOX = """
CREATE TABLE outbox (id bigint PRIMARY KEY, aggregatetype text, aggregateid text, payload text)"""
# Larger transactions would make the walsender spill to disk.
_TRANSACTION = 1000


def _write_properties(path: Path, properties: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return path


class Debezium:
    def __init__(self, broker: Kafka | str, cleanup: contextlib.ExitStack) -> None:
        address = broker.address if isinstance(broker, Kafka) else broker
        folder, password = scratch_folder("debezium"), secrets.token_hex(16)
        database, rest = (cleanup.enter_context(contextlib.closing(ReservedPort())) for _ in "12")
        self._start_postgres(database.number, password, cleanup)
        self._topic = f"{new_topic_prefix()}outbox"
        Topics(address).create(self._topic, _PARTITIONS)
        self._offsets = Consumer({"bootstrap.servers": address, "group.id": self._topic})
        cleanup.callback(self._offsets.close)
        worker = _WORKER | {
            "bootstrap.servers": address,
            "listeners": f"http://{rest.address}",
            "offset.storage.file.filename": folder / "offsets",
        }
        connector = _CONNECTOR | {
            "database.port": database.number,
            "database.password": password,
            "topic.prefix": self._topic,
            "transforms.outbox.route.topic.replacement": self._topic,
        }
        classes = f"{jars(Path(__file__).with_name('pom.xml'))}/*"
        command = ["java", *_JVM, "-cp", classes, "org.apache.kafka.connect.cli.ConnectStandalone"]
        command += [_write_properties(folder / "worker.properties", worker)]
        command += [_write_properties(folder / "connector.properties", connector)]
        self._connect = Process("Kafka Connect", folder / "connect.log")
        cleanup.callback(self._connect.kill)
        self._connect.spawn(command)
        self._connect.wait_for_log("Processing messages", timeout=180)
        self._recorded = 0

    def _start_postgres(self, port: int, password: str, cleanup: contextlib.ExitStack) -> None:
        """JDBC needs TCP, which any local user can reach, so it takes a password."""
        tcp = {"listen_addresses": "127.0.0.1", "port": port}
        logical = {"wal_level": "logical", "shared_preload_libraries": None}
        self.postgres = Postgres(POSTGRES_SETTINGS | tcp | logical)
        cleanup.callback(self.postgres.close)
        access = "local all all trust\nhost all debezium 127.0.0.1/32 scram-sha-256\n"
        (self.postgres.data / "pg_hba.conf").write_text(access)
        self.postgres.start()
        self.postgres.sql(f"CREATE ROLE debezium LOGIN SUPERUSER PASSWORD '{password}'")
        self.postgres.sql(_OUTBOX)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        self._connect.freeze()
        yield
        self._connect.thaw()

    def record(self, count: int) -> None:
        for done in range(0, count, _TRANSACTION):
            rows = numbers(min(_TRANSACTION, count - done), self._recorded + done)
            self.postgres.sql(f"INSERT INTO outbox SELECT u, 'push', u, u FROM {rows}")
        self._recorded += count

    def relayed(self) -> int:
        partitions = (TopicPartition(self._topic, number) for number in range(_PARTITIONS))
        return sum(self._offsets.get_watermark_offsets(each, 30)[1] for each in partitions)

    def wait_until_relayed(self) -> None:
        wait_until(lambda: self.relayed() >= self._recorded, "Debezium to relay the rows", 300)

    def processes(self) -> Processes:
        walsender = self.postgres.one("SELECT pid FROM pg_stat_replication")
        return {"Connect": [self._connect.pid], "walsender": [walsender]}
