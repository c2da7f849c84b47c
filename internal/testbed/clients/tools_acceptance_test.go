//go:build acceptance

package clients_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// tools stands for the programs below, which need no driver.
var tools = client{name: "tools", start: inProcess(nil)}

// programs come with Kafka. They run as relayed clients, in the broker's own version.
var programs = []scenario{
	{"`kafka-topics`: create, alter, describe, delete", nil, manageTopic},
	{"`kafka-configs`: alter, describe", onePartition, alterConfig},
	{"`kafka-acls`: add, list", onePartition, addACL},
	{"`kafka-console-producer`, `kafka-console-consumer`, `kafka-consumer-groups`: describe, reset", onePartition, useConsoles},
	{"`kafka-delete-records`, `kafka-get-offsets`, `kafka-log-dirs`", onePartition, deleteRecords},
	{"`kafka-features`: describe; `kafka-transactions`: list", onePartition, describeCluster},
	{"Kafka Streams: repartition, changelog, `exactly_once_v2`", map[topic]int32{mainTopic: 2, otherTopic: 1}, countWords},
}

// tool runs one of Kafka's tools, which has to succeed, and returns what it printed.
func (s *stage) tool(tool testbed.Tool, input string, args ...string) string {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*patience)
	defer cancel()
	cmd, err := s.kafka.Tool(ctx, tool, s.address, s.account, args...)
	s.check(string(tool), err)
	var log strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &log
	output, err := cmd.Output()
	if err != nil {
		s.failf("%s %s: %w\n%s%s", tool, args, err, output, tail(log.String()))
	}
	return string(output)
}

// expectPrints requires a tool to print a phrase, however it spaces the words.
func (s *stage) expectPrints(phrase string, tool testbed.Tool, args ...string) {
	if output := s.tool(tool, "", args...); !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
		s.failf("%s %s did not print %q:\n%s", tool, args, phrase, tail(output))
	}
}

func manageTopic(s *stage) {
	name := s.realName(mainTopic)
	s.tool(testbed.TopicCommand, "", "--create", "--topic", name, "--partitions", "1")
	s.tool(testbed.TopicCommand, "", "--alter", "--topic", name, "--partitions", "3")
	s.expectPrints("PartitionCount: 3", testbed.TopicCommand, "--describe", "--topic", name)
	s.tool(testbed.TopicCommand, "", "--delete", "--topic", name)
	s.await("the topic is gone", func(ctx context.Context) (bool, error) {
		topics, err := s.admin.ListTopics(ctx)
		return !topics.Has(name), err
	})
}

func alterConfig(s *stage) {
	name := s.realName(mainTopic)
	s.tool(testbed.ConfigCommand, "", "--alter", "--topic", name, "--add-config", "retention.ms=123456789")
	s.expectPrints("retention.ms=123456789", testbed.ConfigCommand, "--describe", "--topic", name)
}

func addACL(s *stage) {
	name := s.realName(mainTopic)
	s.tool(testbed.AclCommand, "", "--add", "--topic", name, "--allow-principal", "User:reader", "--operation", "Read")
	s.expectPrints("principal=User:reader, host=*, operation=READ", testbed.AclCommand, "--list", "--topic", name)
}

func useConsoles(s *stage) {
	name, values := s.realName(mainTopic), []string{"one", "two", "three"}
	s.tool(testbed.ConsoleProducer, strings.Join(values, "\n"), "--topic", name)
	stored := s.expectStored(mainTopic, values)
	s.expectPrints("one two three", testbed.ConsoleConsumer, "--topic", name, "--group", s.id, "--from-beginning", "--max-messages", "3")
	s.expectPrints(name+" 0 3 3 0", testbed.ConsumerGroupCommand, "--describe", "--group", s.id)
	s.tool(testbed.ConsumerGroupCommand, "", "--reset-offsets", "--group", s.id, "--topic", name, "--to-offset", "1", "--execute")
	s.expectCommitted(stored[0])
}

func deleteRecords(s *stage) {
	name, plan := s.realName(mainTopic), filepath.Join(s.t.TempDir(), "offsets.json")
	s.fill(mainTopic, 1)
	s.check("writing the plan", os.WriteFile(plan, fmt.Appendf(nil, `{"version":1,"partitions":[{"topic":%q,"partition":0,"offset":5}]}`, name), 0o600))
	s.tool(testbed.DeleteRecordsCommand, "", "--offset-json-file", plan)
	s.expectPrints(name+":0:5", testbed.GetOffsetShell, "--topic", name, "--time", "earliest")
	s.expectPrints(name+"-0", testbed.LogDirsCommand, "--describe", "--topic-list", name)
}

func describeCluster(s *stage) {
	s.expectPrints("Feature: metadata.version", testbed.FeatureCommand, "describe")
	producer := s.direct(kgo.TransactionalID(s.id))
	s.check("beginning a transaction", producer.BeginTransaction())
	s.write(producer, recordsOf(s.realName(mainTopic), claims(0, 1)))
	s.expectPrints(s.id, testbed.TransactionsCommand, "list")
}

func countWords(s *stage) {
	words := recordsOf(s.realName(mainTopic), strings.Fields("to be or not to be"))
	for i, word := range words {
		word.Partition = int32(i % 2)
	}
	s.write(s.direct(), words)

	ctx, cancel := context.WithTimeout(s.t.Context(), 3*patience)
	defer cancel()
	cmd, err := testbed.JavaProgram(ctx, s.kafka.Version(), "drivers/java/CountWords.java", s.t.TempDir(),
		s.address, s.account.Username, s.account.Password, s.id, s.realName(mainTopic), s.realName(otherTopic))
	s.check("finding Java", err)
	var log strings.Builder
	cmd.Stderr = &log
	input, err := cmd.StdinPipe()
	s.check("starting Kafka Streams", err)
	s.check("starting Kafka Streams", cmd.Start())

	consumer := s.direct(kgo.ConsumeTopics(s.realName(otherTopic)), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	for read := 0; read < len(words) && ctx.Err() == nil; {
		read += consumer.PollFetches(ctx).NumRecords()
	}
	if err := errors.Join(input.Close(), cmd.Wait()); err != nil {
		s.failf("Kafka Streams: %w\n%s", err, tail(log.String()))
	}
	counts := slices.Sorted(slices.Values(valuesOf(s.stored(otherTopic, kgo.ReadCommitted()))))
	if !slices.Equal(counts, strings.Fields("be=1 be=2 not=1 or=1 to=1 to=2")) {
		s.failf("Kafka Streams counted %q", counts)
	}
}
