"""Drives kafka-python."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from kafka import ConsumerRebalanceListener, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.coordinator.assignors.range import RangePartitionAssignor

from driver import Job, report_record, report_revoked, running, serve


def connection(job: Job) -> dict[str, str]:
    return {
        "bootstrap_servers": job["address"],
        "security_protocol": "SASL_PLAINTEXT",
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": job["username"],
        "sasl_plain_password": job["password"],
    }


def new_producer(job: Job) -> KafkaProducer:
    producer = KafkaProducer(
        **connection(job),
        compression_type=None if job["codec"] == "none" else job["codec"],
        enable_idempotence=job["idempotent"],
        transactional_id=job["transactionalId"] or None,
        linger_ms=100,
    )
    if job["transactionalId"]:
        producer.init_transactions()
    return producer


def new_consumer(job: Job) -> KafkaConsumer:
    consumer = KafkaConsumer(
        **connection(job),
        group_id=job["group"],
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        heartbeat_interval_ms=500,
        partition_assignment_strategy=[CooperativeStickyAssignor if job["protocol"] == "cooperative" else RangePartitionAssignor],
    )
    # A consumer that joins before it knows the topics has to join again, and stalls if a poll times out meanwhile.
    consumer.topics()
    return consumer


def send(producer: KafkaProducer, topic: str, values: Iterable[bytes]) -> None:
    for acknowledgement in [producer.send(topic, value, partition=0) for value in values]:
        acknowledgement.get()


def produce(job: Job) -> None:
    with closing(new_producer(job)) as producer:
        for batch in job["batches"]:
            if job["transactionalId"]:
                producer.begin_transaction()
            send(producer, job["topic"], map(str.encode, batch["values"]))
            if job["transactionalId"]:
                (producer.abort_transaction if batch["abort"] else producer.commit_transaction)()


def records(job: Job, consumer: KafkaConsumer) -> Iterator[ConsumerRecord]:
    while running(job):
        for fetched in consumer.poll(timeout_ms=2000).values():
            yield from fetched


def report_records(job: Job, consumer: KafkaConsumer) -> None:
    for record in records(job, consumer):
        report_record(job, record.topic, record.partition, record.offset, record.value)


def consume(job: Job) -> None:
    class Listener(ConsumerRebalanceListener):
        def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
            pass

        def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
            report_revoked(job, (p.partition for p in revoked))

    with closing(new_consumer(job)) as consumer:
        if job["pattern"]:
            consumer.subscribe(pattern=job["pattern"])
        else:
            consumer.subscribe([job["topic"]], listener=Listener())
        report_records(job, consumer)
        consumer.commit()


def seek(job: Job) -> None:
    partition = TopicPartition(job["topic"], 0)
    with closing(new_consumer(job)) as consumer:
        consumer.assign([partition])
        consumer.seek(partition, consumer.offsets_for_times({partition: job["since"]})[partition].offset)
        report_records(job, consumer)


def copy(job: Job) -> None:
    with closing(new_producer(job)) as producer, closing(new_consumer(job)) as consumer:
        consumer.subscribe([job["topic"]])
        incoming = records(job, consumer)
        read = [next(incoming) for _ in range(job["count"])]
        producer.begin_transaction()
        send(producer, job["output"], (record.value for record in read))
        offsets = {TopicPartition(job["topic"], 0): OffsetAndMetadata(read[-1].offset + 1, "", -1)}
        producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
        (producer.abort_transaction if job["abort"] else producer.commit_transaction)()


serve({"produce": produce, "consume": consume, "seek": seek, "copy": copy})
