//go:build acceptance

package clients_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

// This file is the scenarios' own access to the broker, past the gateway and the client.

// junk does not conform to the schema, so subscribers never get it.
const junk = `{"junk":true}`

// claims returns values that compress well, numbered from first.
func claims(first, count int) (values []string) {
	for n := range count {
		values = append(values, fmt.Sprintf(`{"n":%d,"ssn":%q}`, first+n, strings.Repeat("secret", 60)))
	}
	return values
}

// withJunk puts junk before each value.
func withJunk(values []string) (mixed []string) {
	for _, value := range values {
		mixed = append(mixed, junk, value)
	}
	return mixed
}

// write sends records, in one batch if they fit, and fills in their offsets.
func (s *stage) write(producer *kgo.Client, records []*kgo.Record) []*kgo.Record {
	s.check("writing directly", producer.ProduceSync(s.t.Context(), records...).FirstErr())
	return records
}

// fill writes to each partition a batch that ends in junk, a batch of junk
// alone, and a batch that ends in a claim.
func (s *stage) fill(name topic, partitions int32) (written []*kgo.Record) {
	producer := s.direct()
	for partition := range partitions {
		for _, values := range [][]string{append(claims(0, 3), junk, junk), {junk, junk}, withJunk(claims(3, 3))} {
			records := recordsOf(s.realName(name), values)
			for _, r := range records {
				r.Partition = partition
			}
			written = append(written, s.write(producer, records)...)
		}
	}
	return written
}

// view returns what the client has to get of some stored records.
func (s *stage) view(stored []*kgo.Record) (visible []driver.Record) {
	for _, r := range stored {
		value := string(r.Value)
		if s.role == subscriber {
			if value == junk {
				continue
			}
			var claim struct{ N int }
			s.check("parsing a stored claim", json.Unmarshal(r.Value, &claim))
			value = fmt.Sprintf(`{"n":%d,"ssn":"X"}`, claim.N)
		}
		name := s.nameToRead(topic(strings.TrimPrefix(r.Topic, s.realName(""))))
		visible = append(visible, driver.Record{Topic: name, Partition: r.Partition, Offset: r.Offset, Value: value})
	}
	return visible
}

// stored returns a topic's records, once no transaction is open in it.
func (s *stage) stored(name topic, isolation kgo.IsolationLevel) (records []*kgo.Record) {
	real := s.realName(name)
	unread := map[int32]int64{} // The end offset of each partition that is not read to its end.
	s.await("the transactions in "+real+" have ended", func(ctx context.Context) (bool, error) {
		ends, err := s.admin.ListEndOffsets(ctx, real)
		if err != nil {
			return false, err
		}
		stable, err := s.admin.ListCommittedOffsets(ctx, real)
		for partition, end := range ends[real] {
			if stable[real][partition].Offset != end.Offset {
				return false, err
			}
			if end.Offset > 0 {
				unread[partition] = end.Offset
			}
		}
		return true, err
	})

	consumer := s.direct(kgo.ConsumeTopics(real), kgo.FetchIsolationLevel(isolation), kgo.KeepControlRecords())
	s.await(real+" is read directly", func(ctx context.Context) (bool, error) {
		if len(unread) == 0 {
			return true, nil
		}
		fetches := consumer.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= unread[r.Partition] {
				delete(unread, r.Partition)
			}
		}
		return false, fetches.Err()
	})
	return records
}

func valuesOf(records []*kgo.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}

// expectStored requires that a topic's committed values are exactly these, and returns their records.
func (s *stage) expectStored(name topic, want []string) []*kgo.Record {
	records := s.stored(name, kgo.ReadCommitted())
	if got := valuesOf(records); !slices.Equal(got, want) {
		s.failf("the broker has %d committed records, which are not the %d expected: %.30q", len(got), len(want), got[:min(len(got), 20)])
	}
	return records
}

// group returns the stage's group as the broker lists it, behind a subscriber's hidden prefix.
func (s *stage) group() (found kadm.ListedGroup) {
	s.await("the broker lists the group", func(ctx context.Context) (bool, error) {
		groups, err := s.admin.ListGroups(ctx)
		for name, group := range groups {
			if strings.HasSuffix(name, s.id) {
				found = group
			}
		}
		return found.Group != "", err
	})
	if prefixed := found.Group != s.id; prefixed != (s.role == subscriber) {
		s.failf("the broker knows the group %s as %s", s.id, found.Group)
	}
	return found
}

// expectCommitted requires the group's offset to be just after that record.
func (s *stage) expectCommitted(last *kgo.Record) {
	group := s.group().Group
	s.await(fmt.Sprintf("offset %d of %s is committed", last.Offset+1, last.Topic), func(ctx context.Context) (bool, error) {
		offsets, err := s.admin.FetchOffsets(ctx, group)
		committed, _ := offsets.Lookup(last.Topic, last.Partition)
		return committed.At == last.Offset+1, err
	})
}

// shares returns how many partitions of a topic each member has, by the topic's
// real name. It has none unless the group is stable and runs that protocol.
func (s *stage) shares(ctx context.Context, group string, protocol driver.Protocol, name topic) (counts []int, err error) {
	if protocol == driver.KIP848 {
		described, err := s.admin.DescribeConsumerGroups(ctx, group)
		if g := described[group]; g.State == "Stable" {
			for _, member := range g.Members {
				counts = append(counts, len(member.Assignment[s.realName(name)]))
			}
		}
		return counts, err
	}
	described, err := s.admin.DescribeGroups(ctx, group)
	if g := described[group]; g.State == "Stable" && (g.Protocol == "cooperative-sticky") == (protocol == driver.Cooperative) {
		for _, member := range g.Members {
			alone := kadm.DescribedGroup{Members: []kadm.DescribedGroupMember{member}}
			counts = append(counts, len(alone.AssignedPartitions()[s.realName(name)]))
		}
	}
	return counts, err
}
