"""A private, disposable notify_ext stack, for the demo, the tests and the benchmark."""

from .kafka import Kafka
from .local import Stack
from .postgres import Postgres
from .sender import Sender
from .waiting import StackError, wait_until

__all__ = ["Kafka", "Postgres", "Sender", "Stack", "StackError", "wait_until"]
