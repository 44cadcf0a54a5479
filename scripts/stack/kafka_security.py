"""Certificates and accounts for the local broker's TLS and SASL listeners."""

import secrets
import subprocess
from pathlib import Path

SECURE_LISTENERS = {
    "TLS": "SSL",
    "MTLS": "SSL",
    "SASL_TLS": "SASL_SSL",
    "SASL_PLAIN": "SASL_PLAINTEXT",
}
_SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")
_MODULES = "org.apache.kafka.common.security"


class Security:
    """A certificate authority, a certificate each for broker and client, and one account."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.user = "notify"
        self.password = secrets.token_hex(12)
        self.ca = self._issue("ca")
        signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        self._issue("broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost")
        self._issue("client", *signed)
        self._keystore = folder / "broker.pem"
        self._keystore.write_text(self._read("broker.key") + self._read("broker.crt"))

    def broker_properties(self) -> dict[str, object]:
        properties: dict[str, object] = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self._keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca,
            "listener.name.mtls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(["PLAIN", *_SCRAM]),
        }
        plain = f'{_MODULES}.plain.PlainLoginModule required user_{self.user}="{self.password}";'
        logins = {"PLAIN": plain} | dict.fromkeys(
            _SCRAM, f"{_MODULES}.scram.ScramLoginModule required;"
        )
        for listener in ("sasl_tls", "sasl_plain"):
            for mechanism, login in logins.items():
                properties[f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config"] = login
        return properties

    def format_arguments(self) -> list[str]:
        return [f"--add-scram={m}=[name={self.user},password={self.password}]" for m in _SCRAM]

    def client_properties(self, listener: str, mechanism: str) -> dict[str, str]:
        """For librdkafka. Postgres.kafka_config_file makes them readable by the server."""
        protocol = SECURE_LISTENERS[listener]
        properties = {"security.protocol": protocol}
        if protocol.endswith("SSL"):
            properties["ssl.ca.location"] = "ca.crt"
        if listener == "MTLS":
            properties["ssl.certificate.location"] = "client.crt"
            properties["ssl.key.location"] = "client.key"
        if protocol.startswith("SASL"):
            properties["sasl.mechanism"] = mechanism
            properties["sasl.username"] = self.user
            properties["sasl.password"] = self.password
        return {
            name: str(self._folder / value) if name.endswith(".location") else value
            for name, value in properties.items()
        }

    def _read(self, name: str) -> str:
        return (self._folder / name).read_text()

    def _issue(self, name: str, *options: str) -> Path:
        command = ["openssl", "req", "-x509", "-noenc", "-days", "3650", "-subj", f"/CN={name}"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.crt", *options]
        subprocess.run(command, cwd=self._folder, check=True, capture_output=True)
        return self._folder / f"{name}.crt"
