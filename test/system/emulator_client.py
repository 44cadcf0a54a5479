"""Plain clients of the emulator: curl, and HTTP/2 frame by frame."""

import json
import socket
import ssl
import struct
import subprocess
import time
from typing import NamedTuple

import jwt

GRANT = "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&assertion="
SCOPE = "https://www.googleapis.com/auth/firebase.messaging"
SEND = "/v1/projects/one/messages:send"
DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY = 0, 1, 3, 4, 6, 7


class Response(NamedTuple):
    status: int  # 0 if there was none
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def curl(emulator, url, *options, body=None, version="--http2"):
    command = ["curl", "-qsi", version, "--noproxy", "*", *options]
    command += ["--cacert", emulator.ca_file, url, *(["--data-binary", "@-"] if body else [])]
    run = subprocess.run(command, input=(body or "").encode(), capture_output=True, timeout=20)
    head, _, text = run.stdout.decode().partition("\r\n\r\n")
    if not head:
        return Response(0, {}, "")
    first, *lines = head.split("\r\n")
    headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
    return Response(int(first.split()[1]), headers, text)


def exchange(emulator, key=None, version="--http2", **claims):
    key = key or key_of(emulator)
    now = int(time.time())
    usual = dict(
        iss=key["client_email"], aud=key["token_uri"], scope=SCOPE, iat=now, exp=now + 3600
    )
    signed = jwt.encode(usual | claims, key["private_key"], "RS256", {"kid": key["private_key_id"]})
    return curl(emulator, key["token_uri"], body=GRANT + signed, version=version)


def key_of(emulator, project="one"):
    return json.loads(emulator.credentials_for(project).read_text())


def metadata(emulator, path, *options):
    url = f"http://{emulator.metadata_host}/computeMetadata/v1/{path}"
    return curl(emulator, url, "-H", "Metadata-Flavor: Google", *options, version="--http1.1")


def new_bearer(emulator):
    return metadata(emulator, "instance/service-accounts/default/token").json["access_token"]


def send(emulator, token="phone", *, bearer=None, path=SEND, version="--http2", top=(), **fields):
    header = f"Authorization: Bearer {bearer or new_bearer(emulator)}"
    body = json.dumps({"message": {"token": token, **fields}, **dict(top)})
    return curl(emulator, emulator.url + path, "-H", header, body=body, version=version)


def wait_for_stats(emulator, **expected):
    deadline = time.monotonic() + 20
    while (seen := {name: emulator.stats()[name] for name in expected}) != expected:
        assert time.monotonic() < deadline, seen
        time.sleep(0.01)


class Http2:
    """Writes frames by hand, for what curl would hide or never do."""

    def __init__(self, emulator):
        self.bearer = new_bearer(emulator)
        context = ssl.create_default_context(cafile=emulator.ca_file)
        context.set_alpn_protocols(["h2"])
        plain = socket.create_connection(("127.0.0.1", int(emulator.url.rsplit(":")[2])), 20)
        self.socket = context.wrap_socket(plain, server_hostname="localhost")
        self.input = self.socket.makefile("rb")
        self.socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.write(SETTINGS, 0, 0)
        self.read_until(SETTINGS)
        self.write(SETTINGS, 1, 0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def write(self, kind, flags, stream, payload=b""):
        head = len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream)
        self.socket.sendall(head + payload)

    def send(self, stream, token):
        def literal(text):
            rest = len(text) - 127
            size = [len(text)] if rest < 0 else [127, rest % 128 + 128, rest // 128]
            return bytes(size) + text.encode()

        headers = {":method": "POST", ":scheme": "https", ":authority": "localhost", ":path": SEND}
        headers["authorization"] = f"Bearer {self.bearer}"
        self.write(
            HEADERS,
            4,
            stream,
            b"".join(b"\0" + literal(n) + literal(v) for n, v in headers.items()),
        )
        self.write(DATA, 1, stream, json.dumps({"message": {"token": token}}).encode())

    def read_until(self, kind):
        while True:
            head = self.input.read(9)
            payload = self.input.read(int.from_bytes(head[:3], "big"))
            if head[3] == kind:
                return int.from_bytes(head[5:], "big"), payload
