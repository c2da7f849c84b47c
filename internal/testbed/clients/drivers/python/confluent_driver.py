"""Drives confluent-kafka, and so a current librdkafka."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition

from driver import Job, report_record, report_revoked, running, serve

Settings = dict[str, str | int | float | bool]


def connection(job: Job) -> Settings:
    return {
        "bootstrap.servers": job["address"],
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.username": job["username"],
        "sasl.password": job["password"],
    }


def new_producer(job: Job) -> Producer:
    settings = connection(job) | {"compression.type": job["codec"], "enable.idempotence": job["idempotent"], "linger.ms": 100}
    if not job["transactionalId"]:
        return Producer(settings)
    producer = Producer(settings | {"transactional.id": job["transactionalId"]})
    producer.init_transactions()
    return producer


def new_consumer(job: Job) -> Consumer:
    settings = connection(job) | {
        "group.id": job["group"],
        "auto.offset.reset": "earliest",
        "enable.auto.commit": job["action"] == "consume",
        "check.crcs": True,
    }
    if job["protocol"] == "kip848":
        return Consumer(settings | {"group.protocol": "consumer"})
    assignor = "cooperative-sticky" if job["protocol"] == "cooperative" else "range"
    return Consumer(settings | {"partition.assignment.strategy": assignor, "heartbeat.interval.ms": 500})


def send(producer: Producer, topic: str, values: Iterable[str | bytes | None]) -> None:
    outcomes: list[KafkaError | None] = []
    for value in values:
        producer.produce(topic, value, partition=0, on_delivery=lambda error, _: outcomes.append(error))
    producer.flush()
    for error in outcomes:
        if error:
            raise KafkaException(error)


def end_transaction(producer: Producer, abort: bool) -> None:
    if abort:
        producer.abort_transaction()
    else:
        producer.commit_transaction()


def produce(job: Job) -> None:
    producer = new_producer(job)
    for batch in job["batches"]:
        if job["transactionalId"]:
            producer.begin_transaction()
        send(producer, job["topic"], batch["values"])
        if job["transactionalId"]:
            end_transaction(producer, batch["abort"])


def messages(job: Job, consumer: Consumer) -> Iterator[Message]:
    while running(job):
        if (message := consumer.poll(0.1)) is not None:
            if message.error():
                raise KafkaException(message.error())
            yield message


def report_records(job: Job, consumer: Consumer) -> None:
    for message in messages(job, consumer):
        report_record(job, message.topic(), message.partition(), message.offset(), message.value())


def consume(job: Job) -> None:
    with closing(new_consumer(job)) as consumer:
        consumer.subscribe(
            [job["pattern"] or job["topic"]],
            on_revoke=lambda _, partitions: report_revoked(job, (p.partition for p in partitions)),
        )
        report_records(job, consumer)


def seek(job: Job) -> None:
    with closing(new_consumer(job)) as consumer:
        consumer.assign(consumer.offsets_for_times([TopicPartition(job["topic"], 0, job["since"])]))
        report_records(job, consumer)


def copy(job: Job) -> None:
    producer = new_producer(job)
    with closing(new_consumer(job)) as consumer:
        consumer.subscribe([job["topic"]])
        incoming = messages(job, consumer)
        values = [next(incoming).value() for _ in range(job["count"])]
        producer.begin_transaction()
        send(producer, job["output"], values)
        producer.send_offsets_to_transaction(consumer.position(consumer.assignment()), consumer.consumer_group_metadata())
        end_transaction(producer, job["abort"])


serve({"produce": produce, "consume": consume, "seek": seek, "copy": copy})
