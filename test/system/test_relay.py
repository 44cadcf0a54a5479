"""What the worker puts on Kafka, and delivery when Kafka misbehaves."""

import collections
import contextlib

import pytest

from helpers import define, delivered_ids, ready, record, record_many, round_trip, titles
from stack import Kafka, wait_until
from stack.topics import Topics

WORKER = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'notify_ext relay'"
# Senders fall back on Postgres only after a lease, so what arrives within a test came by Kafka.
KAFKA_ONLY = {"lease": "1h"}


def wait_until_published(s, count):
    wait_until(lambda: s.counts() == {"PUBLISHED": count}, lambda: f"publishing; {s.counts()}")


def ids_on(topics, topic):
    return sorted(int(message.value) for message in topics.read(topic))


def test_a_message_is_the_id_as_decimal_text_keyed_by_a_hash_of_the_user(stack, topics):
    s = stack(broker=True, senders=0)
    define(s)
    users = [f"user-{n}@example.com" for n in range(30)]
    owners = {b"%d" % record(s, key, user): user for user in users for key in ("a", "b")}
    wait_until_published(s, 60)
    messages = topics.read(s.urgent_topic)
    assert sorted(message.value for message in messages) == sorted(owners)
    places = collections.defaultdict(set)
    for message in messages:
        assert b"example.com" not in message.key
        places[owners[message.value]].add((message.key, message.partition))
    assert all(len(place) == 1 for place in places.values())
    assert len({message.key for message in messages}) == len(users)
    assert len({message.partition for message in messages}) > 1
    assert s.one("SELECT bool_and(published_at >= created_at) FROM notify_outbox")


def test_each_lane_has_a_topic_of_its_own_with_several_partitions(stack, topics):
    s = stack(broker=True, senders=0)
    define(s)
    define(s, "weekly", lane="bulk")
    urgent, bulk = record(s, "a"), record(s, "b", category="weekly")
    wait_until_published(s, 2)
    assert ids_on(topics, s.topic_prefix + "notification.send") == [urgent]
    assert ids_on(topics, s.topic_prefix + "notification.send.bulk") == [bulk]
    partitions = topics.partitions()
    assert partitions[s.urgent_topic] > 1
    assert partitions[s.bulk_topic] > 1


def test_a_topic_that_exists_is_used_as_it_is(stack, topics):
    topics.create("premade.notification.send", partitions=1)
    s = ready(stack(broker=True, topic_prefix="premade.", **KAFKA_ONLY))
    s.wait_for_status(record(s, "k"), "SENT")
    assert topics.partitions()[s.urgent_topic] == 1


def test_only_committed_rows_that_are_due_are_published(stack, topics):
    s = ready(stack(broker=True, senders=0))
    record(s, "uncommitted", via=s.connect(autocommit=False))
    future = record(s, "future", send_at=s.one("SELECT now() + interval '1 day'"))
    due = record(s, "due")
    s.wait_for_status(due, "PUBLISHED")
    assert ids_on(topics, s.urgent_topic) == [due]
    assert s.status(future) == "PENDING"


def test_prefixes_keep_two_environments_on_one_broker_apart(stack, topics):
    dev = ready(stack(broker=True, topic_prefix="dev.", **KAFKA_ONLY))
    live = ready(stack(broker=True, topic_prefix="live.", **KAFKA_ONLY))
    recorded = [(dev, record_many(dev, 10, "dev")), (live, record_many(live, 25, "live"))]
    for s, ids in recorded:
        assert s.wait_until_drained() == {"SENT": len(ids)}
        assert ids_on(topics, s.urgent_topic) == delivered_ids(s) == ids
        assert {title.split(":")[0] + "." for title in titles(s)} == {s.topic_prefix}
        groups = topics.groups()
        assert [groups[name] for name in groups if name.startswith(s.topic_prefix)] == [1]


def test_a_backlog_waits_in_postgres_and_does_not_block_the_other_lane(stack, topics):
    backlog = 60_000
    s = ready(stack(broker=True, senders=0, **KAFKA_ONLY), users=1)
    define(s, "campaign", lane="bulk")
    ids = record_many(s, backlog, users=backlog, category="campaign")
    seen = []

    def window_is_full():
        # The relay has gone round once more each time that it publishes an urgent row.
        s.wait_for_status(record(s, f"urgent {len(seen)}"), "PUBLISHED")
        seen.append(s.counts().get("PENDING", 0))
        return seen[-1] < backlog and seen[-10:] == [seen[-1]] * 10

    wait_until(window_is_full, "the relay to stop")
    assert seen[-1] > 0
    s.start_sender()
    assert s.wait_until_drained(timeout=120) == {"SENT": len(seen) + 1, "SKIPPED": backlog - 1}
    assert ids_on(topics, s.bulk_topic) == ids


def test_repeated_foreign_and_garbled_messages_send_nothing(stack, topics):
    s = ready(stack(broker=True, **KAFKA_ONLY))
    future = record(s, "future", send_at=s.one("SELECT now() + interval '1 day'"))
    sent = record(s, "first")
    s.wait_for_status(sent, "SENT")
    (original,) = topics.read(s.urgent_topic)
    junk = [original.value, b"%d" % future, b"987654321", b"not a number", b"", None]
    topics.produce(s.urgent_topic, junk, original.key, original.partition)
    s.wait_for_status(record(s, "behind the junk"), "SENT")
    assert titles(s) == ["first", "behind the junk"]
    assert s.status(future) == "PENDING"


def test_a_row_that_the_relay_has_not_marked_yet_is_sent_on_its_message(stack, topics):
    s = ready(stack(broker=True, **KAFKA_ONLY))
    round_trip(s)
    with s.postgres.frozen(s.one(WORKER)):
        unmarked = record(s, "k")
        assert s.status(unmarked) == "PENDING"
        topics.produce(s.urgent_topic, [b"%d" % unmarked])
        s.wait_for_status(unmarked, "SENT")
    round_trip(s)
    assert s.status(unmarked) == "SENT"
    assert titles(s) == ["marker", "k", "marker"]


def test_a_terminated_worker_comes_back_and_publishes(stack):
    s = ready(stack(broker=True, senders=0))
    s.wait_for_status(record(s, "before"), "PUBLISHED")
    first = s.one(WORKER)
    assert s.one("SELECT pg_terminate_backend(%s, 10000)", first)
    s.wait_for_status(record(s, "after"), "PUBLISHED")
    assert s.one(WORKER) != first


def test_delivery_survives_a_dead_broker_and_returns_to_it(stack, own_broker):
    s = ready(stack(broker=own_broker, lease="1s"), users=10)
    ids = record_many(s, 10, "before", users=10)
    s.wait_until_drained()
    own_broker.kill()
    ids += record_many(s, 10, "during", users=10)
    assert s.wait_until_drained() == {"SENT": 20}

    own_broker.restart()
    topics = Topics(own_broker.address)

    def goes_through_kafka():
        ids.append(record(s, f"after {len(ids)}"))
        s.wait_until_drained()
        return ids[-1] in ids_on(topics, s.urgent_topic)

    wait_until(goes_through_kafka, "the relay to use the broker again", timeout=60)
    assert delivered_ids(s) == ids


def kafka_health(s):
    return s.one("SELECT ok, detail FROM notify_health WHERE component = 'kafka'")


def test_a_topic_that_cannot_be_created_is_named_and_delivery_goes_around_it(stack):
    with contextlib.closing(Kafka({"default.replication.factor": 3})) as lone_broker:
        s = ready(stack(broker=lone_broker.start(), lease="1s"))
        s.wait_for_status(record(s, "around"), "SENT")
        complaint = f"topic {s.urgent_topic} is missing and cannot be created"
        wait_until(lambda: complaint in kafka_health(s)[1], "the complaint")
        assert "replication factor" in kafka_health(s)[1]

        s.configure(**KAFKA_ONLY)
        for topic in (s.urgent_topic, s.bulk_topic):
            Topics(lone_broker.address).create(topic)
        s.wait_for_status(record(s, "through"), "SENT")
        wait_until(lambda: kafka_health(s)[0], "good health")
        assert titles(s) == ["around", "through"]


def test_a_producer_that_fails_for_good_is_replaced_within_the_same_worker(stack, topics):
    topics.create("fatal.notification.send", config={"max.message.bytes": "1"})
    s = ready(stack(broker=True, topic_prefix="fatal.", enabled=False, **KAFKA_ONLY))
    worker = wait_until(lambda: s.sql(WORKER), "the worker")
    # With these, librdkafka takes any refused message for a fatal error.
    gapless = {"enable.idempotence": "true", "enable.gapless.guarantee": "true"}
    s.configure(kafka_config_file=s.postgres.kafka_config_file(gapless), enabled=True)
    refused = record(s, "k")
    s.postgres.wait_for_log("the Kafka producer is being replaced")
    assert s.status(refused) == "PENDING"

    topics.delete(s.urgent_topic)  # the relay makes one without the limit
    s.wait_for_status(refused, "SENT", timeout=60)
    assert titles(s) == ["k"]
    assert s.sql(WORKER) == worker


@pytest.fixture(scope="module")
def secure_broker():
    with contextlib.closing(Kafka(secure=True)) as broker:
        yield broker.start()


def test_worker_and_sender_reach_the_broker_by_mutual_tls_and_by_sasl(stack, secure_broker):
    for listener in ("MTLS", "SASL_TLS"):
        address, properties = secure_broker.secure_client(listener)
        s = ready(stack(broker=address, senders=0, enabled=False, **KAFKA_ONLY))
        config = s.postgres.kafka_config_file(properties)
        s.configure(kafka_config_file=config, enabled=True)
        s.start_sender(f"--kafka-config={config}")
        s.wait_for_status(record(s, "k"), "SENT")
        assert secure_broker.security.password not in "".join(s.logs().values())
