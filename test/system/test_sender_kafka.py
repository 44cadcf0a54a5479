"""The sender as a consumer. The lease is long, so whatever arrives came through Kafka."""

import contextlib

import pytest

from helpers import ready, record, round_trip, titles
from sender_helpers import get, metrics, wait_for_ok, wait_for_problem
from stack import Kafka, build
from stack.process import ReservedPort
from stack.waiting import wait_until

LONG = "10min"


@pytest.fixture(scope="module")
def secure_broker():
    with contextlib.closing(Kafka(secure=True)) as broker:
        yield broker.start()


def test_garbled_and_stale_messages_do_nothing(stack, topics):
    s = ready(stack(broker=True, lease=LONG))
    notification = record(s, "hello")
    s.wait_for_status(notification, "SENT")
    junk = [b"hunter2", b"", None, b"\xff\x00", b"9" * 40]
    topics.produce(s.urgent_topic, [*junk, str(notification).encode(), b"987654321"])
    wait_until(lambda: metrics(s.sender)['hints_dropped_total{reason="garbled"}'] == len(junk))
    round_trip(s)
    assert titles(s) == ["hello", "marker"]
    assert "garbled" in s.sender.log() and "hunter2" not in s.sender.log()


def test_it_follows_the_brokers_and_the_prefix(stack, shared_broker):
    s = stack(lease=LONG)
    round_trip(s)
    for prefix in (s.topic_prefix, s.topic_prefix + "b."):
        s.configure(kafka_brokers=shared_broker.address, topic_prefix=prefix)
        s.postgres.wait_for_log(f"created topic {prefix}notification.send.bulk")
        s.sender.wait_for_log(f"in group {prefix}notification.sender")
        round_trip(s)
    s.configure(kafka_brokers="")
    round_trip(s)
    assert metrics(s.sender)['claimed_total{route="kafka"}'] == 2


def test_a_deleted_topic_is_read_again_once_it_is_back(stack, topics):
    s = stack(broker=True, lease="2s")

    def goes_through_kafka():
        before = metrics(s.sender)['claimed_total{route="kafka"}']
        round_trip(s)
        return metrics(s.sender)['claimed_total{route="kafka"}'] > before

    wait_until(goes_through_kafka)
    topics.delete(s.urgent_topic, s.bulk_topic)
    wait_until(lambda: s.postgres.log().count("created topic") >= 4)
    wait_until(goes_through_kafka)


def test_it_stops_cleanly_before_its_first_assignment_and_without_its_topics(stack, topics):
    s = stack(broker=True, lease=LONG)
    round_trip(s)
    for _ in range(3):
        newcomer = s.start_sender()
        newcomer.wait_for_log("started as")
        assert newcomer.stop(timeout=10) == 0
    topics.delete(s.urgent_topic, s.bulk_topic)
    assert s.senders[0].stop(timeout=10) == 0


def test_a_frozen_broker_holds_up_neither_delivery_nor_the_stop(stack, own_broker):
    s = stack(broker=own_broker, lease="1s")
    round_trip(s)
    own_broker.freeze()
    round_trip(s)
    assert s.sender.stop(timeout=10) == 0


def test_a_wrong_address_for_the_brokers_is_reported_and_survived(stack):
    s = stack(broker=True, senders=0, lease="1s")
    with contextlib.closing(ReservedPort()) as nowhere:
        s.start_sender(f"--kafka-brokers={nowhere.address}")
        round_trip(s)
        wait_for_problem(s, "kafka", f"no broker answers at {nowhere.address}")
    assert get(s.sender, "/health")[0] == 200


def secured(stack, broker, listener, mechanism="PLAIN", **changes):
    """The relay gets working properties, and the sender those with `changes`."""
    address, properties = broker.secure_client(listener, mechanism)
    s = stack(senders=0, lease=LONG)
    s.configure(kafka_brokers=address, kafka_config_file=s.postgres.kafka_config_file(properties))
    properties |= {name.replace("_", "."): value for name, value in changes.items()}
    path = s.folder / "sender.properties"
    lines = "".join(f"{name} = {value}\n" for name, value in properties.items())
    path.write_text(lines, encoding="utf-8-sig", newline="\r\n")
    s.start_sender(f"--kafka-config={path}")
    return s


@pytest.mark.parametrize("listener", ["TLS", "MTLS", "SASL_TLS"])
def test_tls_and_sasl(stack, secure_broker, listener):
    s = secured(stack, secure_broker, listener)
    s.postgres.wait_for_log("created topic")
    round_trip(s)
    assert metrics(s.sender)['claimed_total{route="kafka"}'] == 1
    wait_for_ok(s, "kafka")


def test_a_wrong_password_is_reported_and_never_shown(stack, secure_broker):
    s = secured(stack, secure_broker, "SASL_TLS", sasl_password="hunter2")
    wait_for_problem(s, "kafka", "authentication")
    assert "hunter2" not in s.sender.log() + get(s.sender, "/health")[1]


def test_scram_works_or_is_said_not_to(stack, secure_broker):
    s = secured(stack, secure_broker, "SASL_TLS", "SCRAM-SHA-256")
    if [int(part) for part in build.option("RDKAFKA_VERSION").split(".")] < [2, 6, 1]:
        s.sender.wait_for_log("cannot log in to Kafka 4 with SCRAM")
    else:
        s.postgres.wait_for_log("created topic")
        round_trip(s)
