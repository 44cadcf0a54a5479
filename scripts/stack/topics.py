"""A plain Kafka client, to see and to disturb what the product put on a broker."""

from collections.abc import Iterable
from dataclasses import dataclass

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from .waiting import StackError, wait_until

_TIMEOUT = 30


@dataclass(frozen=True)
class Message:
    partition: int
    key: bytes | None
    value: bytes | None


class Topics:
    def __init__(self, address: str) -> None:
        self._config = {"bootstrap.servers": address, "log_level": 0}
        self._admin = AdminClient(self._config)

    def partitions(self) -> dict[str, int]:
        """Every topic, with its number of partitions."""
        topics = self._admin.list_topics(timeout=_TIMEOUT).topics
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def groups(self) -> dict[str, int]:
        """Every consumer group, with its number of members once it has finished rebalancing."""
        groups = self._admin.list_groups(timeout=_TIMEOUT)
        return {group.id: len(group.members) if group.state == "Stable" else 0 for group in groups}

    def create(self, topic: str, partitions: int = 1, config: dict[str, str] | None = None) -> None:
        wanted = NewTopic(topic, partitions, 1, config=config or {})
        self._admin.create_topics([wanted])[topic].result(_TIMEOUT)
        wait_until(lambda: topic in self.partitions(), f"topic {topic}")

    def delete(self, *topics: str) -> None:
        for deletion in self._admin.delete_topics(list(topics)).values():
            deletion.result(_TIMEOUT)

    def produce(
        self,
        topic: str,
        values: Iterable[bytes | None],
        key: bytes | None = None,
        partition: int = -1,
    ) -> None:
        """With no `partition`, the client chooses."""
        errors = []
        producer = Producer({**self._config, "on_delivery": lambda error, _: errors.append(error)})
        for value in values:
            producer.produce(topic, value, key, partition)
        if producer.flush(_TIMEOUT) or any(errors):
            raise StackError(f"could not produce to {topic}: {set(map(str, errors))}")

    def read(self, topic: str) -> list[Message]:
        """Everything on the topic now. It joins no group and commits nothing."""
        options = {"group.id": "reader", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        consumer = Consumer({**self._config, **options, "enable.partition.eof": True})
        try:
            unread = set(range(self.partitions()[topic]))
            consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in unread])
            messages = []
            while unread:
                message = consumer.poll(_TIMEOUT)
                if message is None:
                    raise TimeoutError(f"reading {topic}")
                if (error := message.error()) is None:
                    messages.append(Message(message.partition(), message.key(), message.value()))
                elif error.code() == error._PARTITION_EOF:
                    unread.discard(message.partition())
                else:
                    raise StackError(f"reading {topic}: {error}")
            return messages
        finally:
            consumer.close()
