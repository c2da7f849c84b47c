//go:build acceptance

package clients_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

// A feature is a row of the table.
type feature string

const (
	uncompressed  feature = "No compression"
	gzip          feature = "gzip"
	snappy        feature = "snappy"
	lz4           feature = "lz4"
	zstd          feature = "zstd"
	idempotence   feature = "Idempotent produce"
	transactions  feature = "Transactional produce"
	readCommitted feature = "Read committed"
	exactlyOnce   feature = "Read-process-write"
	classicGroups feature = "Classic group"
	cooperative   feature = "Cooperative rebalance"
	kip848Groups  feature = "KIP-848 group"
	classicRegex  feature = "Regex, classic"
	kip848Regex   feature = "Regex, KIP-848"
	offsetCommits feature = "Offset commits"
	seekByTime    feature = "Seek by time"
	filteredEnd   feature = "Wait behind filtered records"
)

const (
	mainTopic    topic = "claims"
	similarTopic topic = "claims-eu"
	otherTopic   topic = "other"

	groupPartitions = 4
)

type scenario struct {
	feature    feature
	partitions map[topic]int32
	play       func(*stage)
}

var (
	onePartition = map[topic]int32{mainTopic: 1}
	groupTopic   = map[topic]int32{mainTopic: groupPartitions}
	regexTopics  = map[topic]int32{mainTopic: 1, similarTopic: 1, otherTopic: 1}
)

var scenarios = []scenario{
	{uncompressed, onePartition, roundTrip(0)},
	{gzip, onePartition, roundTrip(1)},
	{snappy, onePartition, roundTrip(2)},
	{lz4, onePartition, roundTrip(3)},
	{zstd, onePartition, roundTrip(4)},
	{idempotence, onePartition, produceIdempotently},
	{transactions, onePartition, commitAbortCommit},
	{readCommitted, onePartition, skipAbortedRecords},
	{exactlyOnce, map[topic]int32{mainTopic: 1, otherTopic: 1}, copyExactlyOnce},
	{classicGroups, groupTopic, addMember(driver.Eager)},
	{cooperative, groupTopic, addMember(driver.Cooperative)},
	{kip848Groups, groupTopic, addMember(driver.KIP848)},
	{classicRegex, regexTopics, subscribeByRegex(driver.Eager)},
	{kip848Regex, regexTopics, subscribeByRegex(driver.KIP848)},
	{offsetCommits, onePartition, resumeFromCommit},
	{seekByTime, onePartition, seekIntoBatch},
	{filteredEnd, onePartition, waitBehindJunk},
}

func (s *stage) produceJob(batches ...driver.Batch) driver.Job {
	return driver.Job{Action: driver.Produce, Topic: s.nameToWrite(mainTopic), Batches: batches}
}

func (s *stage) consumeJob(protocol driver.Protocol) driver.Job {
	return driver.Job{Action: driver.Consume, Topic: s.nameToRead(mainTopic), Protocol: protocol}
}

// roundTrip has the client read back what it wrote with the codec of that number.
func roundTrip(codec uint8) func(*stage) {
	return func(s *stage) {
		values := withJunk(claims(0, 250)) // More than one block of lz4 or snappy.
		job := s.produceJob(driver.Batch{Values: values})
		job.Codec = codecs[codec].name
		s.run(job)

		stored := s.expectStored(mainTopic, values)
		// A client may leave a tiny batch as it is.
		if !slices.ContainsFunc(stored, func(r *kgo.Record) bool { return r.Attrs.CompressionType() == codec }) {
			s.failf("no stored batch has the codec %s", job.Codec)
		}
		s.expectRead(s.view(stored), s.consumeJob(driver.Eager))
	}
}

func produceIdempotently(s *stage) {
	job := s.produceJob(driver.Batch{Values: claims(0, 10)}, driver.Batch{Values: claims(10, 10)})
	job.Idempotent = true
	s.run(job)
	for _, r := range s.expectStored(mainTopic, claims(0, 20)) {
		if r.ProducerID < 0 {
			s.failf("the record at offset %d has no producer id", r.Offset)
		}
	}
}

func commitAbortCommit(s *stage) {
	aborted := claims(100, 10)
	job := s.produceJob(driver.Batch{Values: claims(0, 10)}, driver.Batch{Values: aborted, Abort: true}, driver.Batch{Values: claims(10, 10)})
	job.Idempotent, job.TransactionalID = true, s.id
	s.run(job)
	s.expectStored(mainTopic, claims(0, 20))
	if !slices.Contains(valuesOf(s.stored(mainTopic, kgo.ReadUncommitted())), aborted[0]) {
		s.failf("the aborted records never reached the broker")
	}
}

// skipAbortedRecords interleaves aborted transactions, of which a subscriber's
// filter empties the first. A client that looks at one entry of the broker's list
// of aborted transactions for each record then falls behind in that list.
func skipAbortedRecords(s *stage) {
	first, second := s.direct(kgo.TransactionalID(s.id+"-first")), s.direct(kgo.TransactionalID(s.id+"-second"))
	begin := func(producer *kgo.Client, values []string) []*kgo.Record {
		s.check("beginning a transaction", producer.BeginTransaction())
		return s.write(producer, recordsOf(s.realName(mainTopic), values))
	}
	end := func(producer *kgo.Client, outcome kgo.TransactionEndTry) {
		s.check("ending a transaction", producer.EndTransaction(s.t.Context(), outcome))
	}
	begin(first, []string{junk})
	begin(second, claims(100, 2))
	end(first, kgo.TryAbort)
	end(second, kgo.TryAbort)
	committed := begin(first, withJunk(claims(0, 3)))
	end(first, kgo.TryCommit)
	committed = append(committed, s.fill(mainTopic, 1)...)
	s.expectRead(s.view(committed), s.consumeJob(driver.Eager))
}

// copyExactlyOnce has a copy abort, start again, and then go on with later records.
func copyExactlyOnce(s *stage) {
	var copied []string
	for _, attempts := range [][]kgo.TransactionEndTry{{kgo.TryAbort, kgo.TryCommit}, {kgo.TryCommit}} {
		written := s.fill(mainTopic, 1)
		visible := s.view(written)
		for _, outcome := range attempts {
			s.run(driver.Job{
				Action: driver.Copy, Topic: s.nameToRead(mainTopic), Output: s.nameToWrite(otherTopic),
				Count: len(visible), Idempotent: true, TransactionalID: s.id, Abort: outcome == kgo.TryAbort,
			})
		}
		for _, r := range visible {
			copied = append(copied, r.Value)
		}
		s.expectStored(otherTopic, copied)
		s.expectCommitted(written[len(written)-1])
	}
}

// addMember has a second member take half of the first one's partitions, and leave again.
func addMember(protocol driver.Protocol) func(*stage) {
	return func(s *stage) {
		// Only new records count: what was read before a rebalance need not have been committed.
		readNewRecords := func(members ...*runningJob) {
			group, even := s.group().Group, slices.Repeat([]int{groupPartitions / len(members)}, len(members))
			s.await(fmt.Sprintf("the broker sees members of that protocol with %v partitions", even), func(ctx context.Context) (bool, error) {
				shares, err := s.shares(ctx, group, protocol, mainTopic)
				for _, member := range members {
					err = errors.Join(err, member.now().err)
				}
				return slices.Equal(shares, even), err
			})
			written := s.fill(mainTopic, groupPartitions)
			s.awaitRecords(s.view(written), written[0].Offset, members...)
		}

		first := s.start(s.consumeJob(protocol))
		readNewRecords(first)
		revokedAtStart := len(first.now().revoked)
		second := s.start(s.consumeJob(protocol))
		readNewRecords(first, second)
		if revoked := first.now().revoked[revokedAtStart:]; protocol != driver.Eager && len(revoked) != groupPartitions/2 {
			s.failf("the first member gave up the partitions %v, and not only those that moved", revoked)
		}
		s.stop(second)
		readNewRecords(first)
		s.stop(first)
	}
}

func subscribeByRegex(protocol driver.Protocol) func(*stage) {
	return func(s *stage) {
		if s.role == subscriber {
			// A real topic that the pattern matches, and that is not offered.
			hidden := s.nameToRead(mainTopic) + "-hidden"
			_, err := s.admin.CreateTopic(s.t.Context(), 1, 1, nil, hidden)
			s.check("creating a hidden topic", err)
			s.write(s.direct(kgo.MetadataMinAge(100*time.Millisecond)), recordsOf(hidden, claims(0, 1)))
		}
		s.fill(otherTopic, 1)
		matching := append(s.fill(mainTopic, 1), s.fill(similarTopic, 1)...)
		s.expectRead(s.view(matching), driver.Job{Action: driver.Consume, Protocol: protocol, Pattern: "^" + regexp.QuoteMeta(s.nameToRead(mainTopic)) + ".*"})
	}
}

func resumeFromCommit(s *stage) {
	for range 2 {
		written := s.fill(mainTopic, 1)
		s.expectRead(s.view(written), s.consumeJob(driver.Eager))
		s.expectCommitted(written[len(written)-1])
	}
}

// seekIntoBatch seeks to the time of a record in the middle of a batch, which a subscriber does not get.
func seekIntoBatch(s *stage) {
	records := recordsOf(s.realName(mainTopic), withJunk(claims(0, 10)))
	for i, r := range records {
		r.Timestamp = time.Now().Add(time.Duration(i-len(records)) * time.Minute)
	}
	later := s.write(s.direct(), records)[len(records)/2:]
	s.expectRead(s.view(later), driver.Job{Action: driver.Seek, Topic: s.nameToRead(mainTopic), Since: later[0].Timestamp.UnixMilli()})
}

// waitBehindJunk has the log end in junk for a while. A subscriber then gets
// empty answers although it is behind the end, as it never would from a broker.
func waitBehindJunk(s *stage) {
	producer := s.direct()
	written := s.write(producer, recordsOf(s.realName(mainTopic), append(claims(0, 1), slices.Repeat([]string{junk}, 500)...)))
	written = append(written, s.write(producer, recordsOf(s.realName(mainTopic), []string{junk}))...)
	consumer := s.start(s.consumeJob(driver.Eager))
	s.awaitRecords(s.view(written), 0, consumer)
	time.Sleep(3 * time.Second) // Longer than any driver lets a fetch wait.
	s.awaitRecords(s.view(append(written, s.fill(mainTopic, 1)...)), 0, consumer)
	s.stop(consumer)
}
