"""What the demo, the dev stack and the benchmark share on the command line."""

import argparse
import re
import secrets
import socket
from typing import Any

from . import build
from .emulator import Request
from .local import Stack
from .waiting import StackError


def _broker(text: str) -> bool | str:
    text = text.strip()
    if text.lower() in ("", "none"):
        return not text
    addresses = [address.strip() for address in text.split(",")]
    for address in addresses:
        if not (found := re.fullmatch(r"\S+:(\d+)", address)) or not 0 < int(found[1]) < 65536:
            raise argparse.ArgumentTypeError(f"BROKER is none or host:port, not {text!r}")
    return ",".join(addresses)


def add_broker_argument(parser: argparse.ArgumentParser) -> None:
    """Its value is Stack's `broker`."""
    parser.add_argument(
        "--broker",
        type=_broker,
        default="",
        help="none, or host:port of a running broker; by default a private Kafka is started",
    )


def _require_reachable(broker: bool | str) -> None:
    """Delivery would survive a mistyped address, only slowly, which would mislead."""
    if isinstance(broker, bool):
        return
    for address in broker.split(","):
        host, port = address.rsplit(":", 1)
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        except OSError as error:
            raise StackError(f"no broker answers at {address}: {error}") from None


def make_stack(broker: bool | str, name: str, **options: Any) -> Stack:
    """On a broker of the user's, a prefix of its own keeps it away from their topics and group."""
    _require_reachable(broker)
    prefix = f"{name}-{secrets.token_hex(3)}." if isinstance(broker, str) else ""
    stack = Stack(broker=broker, topic_prefix=prefix, **options)
    if prefix:
        print(f"It leaves two topics on that broker: {stack.urgent_topic} and {stack.bulk_topic}.")
    return stack


def describe_parts(broker: bool | str) -> str:
    version = build.pg_config("version").split()[1]
    kafka = "Apache Kafka, " if broker is True else ""
    note = {True: "", False: ", with no broker"}.get(broker, f", with the broker at {broker}")
    return f"a private PostgreSQL {version}, {kafka}notify-sender and the FCM emulator{note}"


def describe_push(request: Request) -> str:
    if not request.delivered:
        return f"{request.token}: FCM answered {request.status} ({request.answer})"
    parts = [f'"{text}"' for text in (request.title, request.body) if text] or ["(silent)"]
    data = {key: value for key, value in request.data.items() if key != "notify_id"}
    line = f"{request.token} got {' '.join(parts)}" + (f" with data {data}" if data else "")
    # A user's text must not be able to steer the terminal.
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], line)


def require_sender(stack: Stack) -> None:
    if not stack.sender.running:
        raise StackError(f"notify-sender ended:\n{stack.sender.log()}")
