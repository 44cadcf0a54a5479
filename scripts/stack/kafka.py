"""A real Apache Kafka broker: one KRaft node on loopback."""

import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .kafka_security import SECURE_LISTENERS, Security
from .process import Process, ReservedPort, clean_environment, scratch_folder
from .waiting import StackError

_POM = Path(__file__).with_name("kafka-pom.xml")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_CLUSTER_ID = "bm90aWZ5X2V4dF9sb2NhbA"
_QUICK_START = ["-XX:TieredStopAtLevel=1"]


@functools.cache
def jars(pom: Path = _POM) -> Path:
    """The folder of the broker's jars, or those of another `pom`. Maven fills it on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "notify_ext"
    folder = cache / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Fetching Apache Kafka with Maven, once, into {cache}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=cache) as work:
                shutil.copy(pom, Path(work) / "pom.xml")
                command = ["mvn", "--batch-mode", "--quiet", _COPY_JARS, "-DoutputDirectory=jars"]
                done = subprocess.run(command, cwd=work, capture_output=True, text=True)
                if done.returncode != 0:
                    raise StackError(
                        f"Maven could not fetch Kafka; BROKER=none runs without it.\n{done.stdout}"
                    )
                (Path(work) / "jars").rename(folder)
    return folder


def _java(*options: str) -> list[str]:
    common = ["-Xmx256m", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    return ["java", *common, "-cp", f"{jars()}/*", *options]


class Kafka(Process):
    """`address` is a plaintext listener, and stays the same across restarts.

    `secure` adds the listeners TLS, MTLS, SASL_TLS and SASL_PLAIN; see `secure_client`.
    `full_speed` trades a quick start for the JVM's optimising compiler.
    """

    def __init__(
        self,
        properties: dict[str, object] | None = None,
        *,
        secure: bool = False,
        full_speed: bool = False,
    ) -> None:
        self.folder = scratch_folder("kafka")
        super().__init__("kafka", self.folder / "kafka.log")
        self._data = self.folder / "data"
        self._config = self.folder / "server.properties"
        self._jvm_options = [] if full_speed else _QUICK_START
        self.security = Security(self.folder) if secure else None
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
        protocols |= SECURE_LISTENERS if secure else {}
        self._ports = {name: ReservedPort() for name in protocols}
        self.address = self._ports["PLAINTEXT"].address
        listeners = ",".join(f"{name}://{port.address}" for name, port in self._ports.items())
        self.properties: dict[str, object] = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self._data,
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(f"{n}:{p}" for n, p in protocols.items()),
            "inter.broker.listener.name": "PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{self._ports['CONTROLLER'].address}",
            # After a kill, the node may register again only once its old session has expired.
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 300,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "auto.create.topics.enable": "false",
            "log.cleaner.dedupe.buffer.size": 2 << 20,
            "log.index.size.max.bytes": 1 << 20,
            **(self.security.broker_properties() if self.security else {}),
            **(properties or {}),
        }

    def start(self, wait: bool = True) -> "Kafka":
        self._config.write_text("".join(f"{k}={v}\n" for k, v in self.properties.items()))
        if not self._data.exists():
            self._format()
        self.spawn(_java(*self._jvm_options, "kafka.Kafka", str(self._config)))
        if wait:
            self.wait_until_ready()
        return self

    def wait_until_ready(self) -> None:
        self.wait_for_log("Kafka Server started", timeout=120)

    def restart(self, wipe: bool = False) -> None:
        """Kills the broker if it runs, and starts it again with its data or with none."""
        self.kill()
        if wipe:
            shutil.rmtree(self._data)
        self.start()

    def close(self) -> None:
        self.kill()
        for port in self._ports.values():
            port.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def secure_client(self, listener: str, mechanism: str = "PLAIN") -> tuple[str, dict[str, str]]:
        """The address of a secure listener, and the librdkafka properties that it takes."""
        if self.security is None:
            raise StackError("this broker was not made with secure=True")
        return self._ports[listener].address, self.security.client_properties(listener, mechanism)

    def _format(self) -> None:
        command = _java(*_QUICK_START, "kafka.tools.StorageTool", "format")
        command += ["--cluster-id", _CLUSTER_ID, "--config", str(self._config)]
        command += self.security.format_arguments() if self.security else []
        done = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
        if done.returncode != 0:
            raise StackError(
                f"Kafka, which needs Java 17 or later, did not start:\n{done.stdout}{done.stderr}"
            )
