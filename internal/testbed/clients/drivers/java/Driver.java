import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Drives Kafka's Java client, 3.x or 4.x. Package driver describes the jobs. */
public class Driver {
    record Batch(List<String> values, boolean abort) {}

    record Job(int id, String action, String address, String username, String password, String topic,
            List<Batch> batches, String codec, boolean idempotent, String transactionalId,
            String group, String protocol, String pattern, long since, String output, int count, boolean abort) {}

    record Seen(String topic, int partition, long offset, String value) {}

    record Event(int id, Seen record, List<Integer> revoked, boolean done, String error) {}

    static final ObjectMapper JSON = new ObjectMapper();
    static final Duration POLL = Duration.ofMillis(100);
    static final Set<Integer> STOPPED = ConcurrentHashMap.newKeySet();
    /** The kind of pattern that the broker matches. It is null in 3.x, which matches patterns itself. */
    static final Class<?> BROKER_PATTERN =
            Class.forName(KafkaConsumer.class.getModule(), "org.apache.kafka.clients.consumer.SubscriptionPattern");

    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            Job job = JSON.readValue(line, Job.class);
            if (job.action.equals("stop")) {
                STOPPED.add(job.id);
            } else {
                new Thread(() -> run(job)).start();
            }
        }
        System.exit(0);
    }

    static void run(Job job) {
        String error = null;
        try {
            switch (job.action) {
                case "produce" -> produce(job);
                case "consume" -> consume(job);
                case "seek" -> seek(job);
                case "copy" -> copy(job);
                default -> throw new IllegalArgumentException(job.action);
            }
        } catch (Exception e) {
            e.printStackTrace();
            error = e.toString();
        }
        report(new Event(job.id, null, null, true, error));
    }

    static void report(Event event) {
        System.out.println(JSON.valueToTree(event).toString());
    }

    static Properties connection(Job job) {
        var settings = new Properties();
        settings.put("bootstrap.servers", job.address);
        settings.put("security.protocol", "SASL_PLAINTEXT");
        settings.put("sasl.mechanism", "SCRAM-SHA-512");
        settings.put("sasl.jaas.config", "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"%s\" password=\"%s\";"
                .formatted(job.username, job.password));
        return settings;
    }

    static KafkaProducer<String, String> producer(Job job) {
        var settings = connection(job);
        settings.put("compression.type", job.codec);
        settings.put("enable.idempotence", job.idempotent);
        settings.put("linger.ms", 100);
        if (!job.transactionalId.isEmpty()) {
            settings.put("transactional.id", job.transactionalId);
        }
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        if (!job.transactionalId.isEmpty()) {
            producer.initTransactions();
        }
        return producer;
    }

    static KafkaConsumer<String, String> consumer(Job job) {
        var settings = connection(job);
        settings.put("group.id", job.group);
        settings.put("auto.offset.reset", "earliest");
        settings.put("enable.auto.commit", false);
        settings.put("isolation.level", "read_committed");
        if (job.protocol.equals("kip848")) {
            settings.put("group.protocol", "consumer");
        } else {
            var assignor = job.protocol.equals("cooperative") ? CooperativeStickyAssignor.class : RangeAssignor.class;
            settings.put("partition.assignment.strategy", assignor.getName());
            settings.put("heartbeat.interval.ms", 500);
        }
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }

    static void send(KafkaProducer<String, String> producer, String topic, List<String> values) throws Exception {
        var acknowledgements = new ArrayList<Future<RecordMetadata>>();
        for (String value : values) {
            acknowledgements.add(producer.send(new ProducerRecord<>(topic, 0, null, value)));
        }
        producer.flush();
        for (var acknowledgement : acknowledgements) {
            acknowledgement.get();
        }
    }

    static void endTransaction(KafkaProducer<String, String> producer, boolean abort) {
        if (abort) {
            producer.abortTransaction();
        } else {
            producer.commitTransaction();
        }
    }

    static void produce(Job job) throws Exception {
        try (var producer = producer(job)) {
            for (Batch batch : job.batches) {
                if (job.transactionalId.isEmpty()) {
                    send(producer, job.topic, batch.values);
                } else {
                    producer.beginTransaction();
                    send(producer, job.topic, batch.values);
                    endTransaction(producer, batch.abort);
                }
            }
        }
    }

    static void reportRecords(Job job, KafkaConsumer<String, String> consumer) {
        while (!STOPPED.contains(job.id)) {
            for (var record : consumer.poll(POLL)) {
                report(new Event(job.id, new Seen(record.topic(), record.partition(), record.offset(), record.value()), null, false, null));
            }
        }
    }

    static void consume(Job job) throws Exception {
        var listener = new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                report(new Event(job.id, null, partitions.stream().map(TopicPartition::partition).toList(), false, null));
            }
        };
        try (var consumer = consumer(job)) {
            if (job.pattern.isEmpty()) {
                consumer.subscribe(List.of(job.topic), listener);
            } else if (job.protocol.equals("kip848") && BROKER_PATTERN != null) {
                Object pattern = BROKER_PATTERN.getConstructor(String.class).newInstance(job.pattern);
                KafkaConsumer.class.getMethod("subscribe", BROKER_PATTERN).invoke(consumer, pattern);
            } else {
                consumer.subscribe(Pattern.compile(job.pattern));
            }
            reportRecords(job, consumer);
            consumer.commitSync();
        }
    }

    static void seek(Job job) {
        var partition = new TopicPartition(job.topic, 0);
        try (var consumer = consumer(job)) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, consumer.offsetsForTimes(Map.of(partition, job.since)).get(partition).offset());
            reportRecords(job, consumer);
        }
    }

    static void copy(Job job) throws Exception {
        try (var producer = producer(job); var consumer = consumer(job)) {
            consumer.subscribe(List.of(job.topic));
            var values = new ArrayList<String>();
            var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
            while (values.size() < job.count && !STOPPED.contains(job.id)) {
                for (ConsumerRecord<String, String> record : consumer.poll(POLL)) {
                    values.add(record.value());
                    offsets.put(new TopicPartition(record.topic(), record.partition()), new OffsetAndMetadata(record.offset() + 1));
                }
            }
            producer.beginTransaction();
            send(producer, job.output, values);
            producer.sendOffsetsToTransaction(offsets, consumer.groupMetadata());
            endTransaction(producer, job.abort);
        }
    }
}
