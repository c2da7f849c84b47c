// @ts-check
// Drives kafkajs. The Go package driver describes the jobs.

const { once } = require("node:events");
const { createInterface } = require("node:readline");
const { CompressionTypes, Kafka, Partitioners, logLevel } = require("kafkajs");

/**
 * @typedef {object} Job
 * @property {number} id
 * @property {"produce" | "consume" | "seek" | "copy" | "stop"} action
 * @property {string} address
 * @property {string} username
 * @property {string} password
 * @property {string} topic
 * @property {{values: string[], abort: boolean}[]} batches
 * @property {"none" | "gzip"} codec
 * @property {boolean} idempotent
 * @property {string} transactionalId
 * @property {string} group
 * @property {string} pattern
 * @property {number} since
 * @property {string} output
 * @property {number} count
 * @property {boolean} abort
 *
 * @typedef {{topic: string, partition: number, offset: number, value: string}} Seen
 * @typedef {(job: Job, stopped: Promise<unknown>) => Promise<void>} Action
 * @typedef {import("kafkajs").Consumer} Consumer
 */

const codecs = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP };

/** @type {(job: Job, event: {record?: Seen, done?: boolean, error?: string}) => void} */
const report = (job, event) => console.log(JSON.stringify({ id: job.id, ...event }));

/** @param {Job} job */
const client = (job) =>
  new Kafka({
    brokers: [job.address],
    sasl: { mechanism: "scram-sha-512", username: job.username, password: job.password },
    connectionTimeout: 10_000,
    logLevel: logLevel.WARN,
    // Standard output is for events.
    logCreator: () => (entry) => console.error(JSON.stringify(entry.log)),
  });

/**
 * @template {{connect(): Promise<void>, disconnect(): Promise<void>}} Client
 * @param {Client} connectable
 * @param {(connected: Client) => Promise<void>} use
 */
async function connected(connectable, use) {
  await connectable.connect();
  try {
    await use(connectable);
  } finally {
    await connectable.disconnect();
  }
}

/** @param {Job} job */
const newProducer = (job) =>
  client(job).producer({
    idempotent: job.idempotent,
    transactionalId: job.transactionalId || undefined,
    createPartitioner: Partitioners.DefaultPartitioner,
  });

/** @param {Job} job */
const newConsumer = (job) => client(job).consumer({ groupId: job.group, heartbeatInterval: 500, maxWaitTimeInMs: 500 });

/** @type {(job: Job, topic: string, values: string[]) => import("kafkajs").ProducerRecord} */
const batchOf = (job, topic, values) => ({
  topic,
  compression: codecs[job.codec],
  messages: values.map((value) => ({ value, partition: 0 })),
});

/**
 * Hands over each record until `finished` settles or the consumer gives up.
 * @param {Job} job
 * @param {Consumer} consumer
 * @param {(record: Seen) => void} handle
 * @param {Promise<unknown>} finished
 * @param {string} [offset] Where to start in partition 0.
 */
async function read(job, consumer, handle, finished, offset) {
  const crashed = new Promise((_, reject) =>
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error)),
  );
  await consumer.subscribe({ topics: [job.pattern ? new RegExp(job.pattern) : job.topic], fromBeginning: true });
  const joined = consumer.run({
    autoCommit: job.action === "consume",
    eachMessage: async ({ topic, partition, message }) =>
      handle({ topic, partition, offset: Number(message.offset), value: String(message.value) }),
  });
  if (offset !== undefined) consumer.seek({ topic: job.topic, partition: 0, offset });
  await Promise.race([crashed, joined.then(() => finished)]);
}

/** @type {Action} */
const produce = (job) =>
  connected(newProducer(job), async (producer) => {
    for (const { values, abort } of job.batches) {
      const transaction = job.transactionalId ? await producer.transaction() : undefined;
      await (transaction ?? producer).send(batchOf(job, job.topic, values));
      await (abort ? transaction?.abort() : transaction?.commit());
    }
  });

/** @type {(job: Job, stopped: Promise<unknown>, offset?: string) => Promise<void>} */
const consume = (job, stopped, offset) =>
  connected(newConsumer(job), (consumer) => read(job, consumer, (record) => report(job, { record }), stopped, offset));

/** @type {Action} */
const seek = (job, stopped) =>
  connected(client(job).admin(), async (admin) => {
    const [{ offset }] = await admin.fetchTopicOffsetsByTimestamp(job.topic, job.since);
    await consume(job, stopped, offset);
  });

/** @type {Action} */
async function copy(job, stopped) {
  /** @type {Seen[]} */
  const records = [];
  const enough = new AbortController();
  const finished = Promise.race([stopped, once(enough.signal, "abort")]);
  await connected(newConsumer(job), async (consumer) => {
    await read(job, consumer, (record) => records.push(record) === job.count && enough.abort(), finished);
  });
  // kafkajs commits a transaction's offsets without a member id, and so not as a member.
  await connected(newProducer(job), async (producer) => {
    const transaction = await producer.transaction();
    await transaction.send(batchOf(job, job.output, records.map(({ value }) => value)));
    const partitions = [{ partition: 0, offset: String(records[records.length - 1].offset + 1) }];
    await transaction.sendOffsets({ consumerGroupId: job.group, topics: [{ topic: job.topic, partitions }] });
    await (job.abort ? transaction.abort() : transaction.commit());
  });
}

const actions = { produce, consume, seek, copy };

/** @type {Map<number, (value: void) => void>} */
const stops = new Map();

createInterface({ input: process.stdin })
  .on("line", (line) => {
    /** @type {Job} */
    const job = JSON.parse(line);
    if (job.action === "stop") return stops.get(job.id)?.();
    actions[job.action](job, new Promise((resolve) => stops.set(job.id, resolve))).then(
      () => report(job, { done: true }),
      (error) => report(job, { done: true, error: String(error.stack) }),
    );
  })
  .on("close", () => process.exit(0));
