package gateway_test

import (
	"bytes"
	"errors"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/testbed"
)

const inbox = "claims.inbox"

func withProduceOption(w *world) {
	w.bundle.OfferForWriting(inbox, w.topic)
	w.bundle.Put("analytics/"+inbox, bundle.Subscription{Pair: bundle.NewPair("analytics", inbox)})
}

// fill names the topic, and a group, wherever a request has room for one.
func fill(value reflect.Value, field, topic string) {
	if defaulter, ok := value.Addr().Interface().(interface{ Default() }); ok && field != "" {
		defaulter.Default()
	}
	switch kind := value.Kind(); {
	case kind == reflect.Struct:
		for i := range value.NumField() {
			if member := value.Type().Field(i); member.IsExported() && member.Name != "Version" {
				fill(value.Field(i), member.Name, topic)
			}
		}
	case kind == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), field, topic)
	case field == "Records": // a broker never answers a Produce in which they are null
		value.SetBytes([]byte{})
	case kind == reflect.Pointer && field == "Topic":
		value.Set(reflect.ValueOf(&topic))
	case kind == reflect.String && strings.Contains(field, "Topic"):
		value.SetString(topic)
	case kind == reflect.String && (strings.HasPrefix(field, "Group") || strings.HasPrefix(field, "CoordinatorKey") || field == "TransactionalID"):
		value.SetString("readers")
	case field == "Acks":
		value.SetInt(-1)
	case field == "PartitionMaxBytes":
		value.SetInt(1 << 20)
	}
}

// tap keeps all that a connection receives.
type tap struct {
	net.Conn
	received *bytes.Buffer
}

func (t tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	t.received.Write(p[:n])
	return n, err
}

// transcript is what a walk was sent.
type transcript struct {
	received []byte
	onTopic  []byte // the responses to the requests that name the topic
	answered []kmsg.Request
}

func (t transcript) keys() (keys []kmsg.Key) {
	for _, request := range t.answered {
		keys = append(keys, kmsg.Key(request.Key()))
	}
	return slices.Compact(keys)
}

// everyRequest is each key and version that kmsg knows, less those that sign in.
func everyRequest() (requests []kmsg.Request) {
	for key := range int16(kmsg.MaxKey + 1) {
		for version := range kmsg.RequestForKey(key).MaxVersion() + 1 {
			if api := kmsg.Key(key); api != kmsg.ApiVersions && api != kmsg.SASLHandshake && api != kmsg.SASLAuthenticate {
				requests = append(requests, kmsg.RequestForKey(key))
				requests[len(requests)-1].SetVersion(version)
			}
		}
	}
	return requests
}

// walk sends the requests, about one topic, and connects again after each that is refused.
func (w *world) walk(account testbed.Account, topic string, requests []kmsg.Request) (t transcript) {
	var all bytes.Buffer
	reconnect := func() kmsg.Requestor {
		conn := w.connect(account)
		conn.Conn = tap{conn.Conn, &all}
		return conn
	}
	conn := reconnect()
	for _, request := range requests {
		fill(reflect.ValueOf(request).Elem(), "", topic)
		response, err := conn.Request(w.ctx, request)
		if err != nil {
			conn = reconnect()
		} else if t.answered = append(t.answered, request); bytes.Contains(request.AppendTo(nil), []byte(topic)) {
			t.onTopic = response.AppendTo(t.onTopic)
		}
	}
	t.received = all.Bytes()
	return t
}

func (w *world) wantAdvertised(requests []kmsg.Request) {
	advertised, err := (&kmsg.ApiVersionsRequest{}).RequestWith(w.ctx, w.connect(testbed.Account{}))
	w.check(err)
	for _, request := range requests {
		if !slices.ContainsFunc(advertised.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool {
			return k.ApiKey == request.Key() && k.MinVersion <= request.GetVersion() && request.GetVersion() <= k.MaxVersion
		}) {
			w.t.Errorf("%s v%d is answered, but not advertised", kmsg.NameForKey(request.Key()), request.GetVersion())
		}
	}
}

func TestEveryRequestOnEmbeddedKafka(t *testing.T) {
	testEveryRequest(embeddedWorld(t, withProduceOption))
}

func testEveryRequest(w *world) {
	w.write(claim(1))
	if stranger := w.walk(testbed.Account{}, alias, everyRequest()); len(stranger.received) > 0 {
		w.t.Errorf("before a sign-in, %v were answered", stranger.keys())
	}

	host, port, _ := net.SplitHostPort(w.kafka.Bootstrap[0])
	portNumber, _ := strconv.Atoi(port)
	secrets := []string{canary, "_sluice", string(kbin.AppendInt32([]byte(host), int32(portNumber)))}
	reading := w.walk(w.subscriber, alias, everyRequest())
	writing := w.walk(w.subscriber, inbox, reading.answered)
	w.wantAdvertised(reading.answered)
	want := []kmsg.Key{
		kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.Metadata, kmsg.OffsetCommit, kmsg.OffsetFetch, kmsg.FindCoordinator, kmsg.JoinGroup,
		kmsg.Heartbeat, kmsg.LeaveGroup, kmsg.SyncGroup, kmsg.DescribeGroups, kmsg.ListGroups, kmsg.CreateTopics, kmsg.InitProducerID,
		kmsg.OffsetForLeaderEpoch, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit, kmsg.DescribeConfigs,
		kmsg.DeleteGroups, kmsg.OffsetDelete, kmsg.DescribeCluster, kmsg.ConsumerGroupHeartbeat, kmsg.ConsumerGroupDescribe,
	}
	if !slices.Equal(reading.keys(), want) || !bytes.Contains(reading.received, []byte(redacted(1))) {
		w.t.Errorf("a subscriber got answers to %v, want %v and the record", reading.keys(), want)
	}
	if bytes.Contains(writing.received, []byte(redacted(1))) {
		w.t.Error("a subscriber read through its produce option")
	}
	for _, secret := range append(secrets, w.topic) {
		if bytes.Contains(slices.Concat(reading.received, writing.received), []byte(secret)) {
			w.t.Errorf("a subscriber received %q", secret)
		}
	}

	// The real topic must look exactly like one that does not exist.
	missing := strings.Repeat("x", len(w.topic))
	ofReal, ofMissing := w.walk(w.subscriber, w.topic, reading.answered).onTopic, w.walk(w.subscriber, missing, reading.answered).onTopic
	if !bytes.Equal(bytes.ReplaceAll(ofReal, []byte(w.topic), []byte(missing)), ofMissing) {
		w.t.Error("the answers about a hidden topic differ from those about a missing one")
	}
	if topics, err := kadm.NewClient(w.direct()).ListTopics(w.ctx); err != nil || topics.Has(missing) || topics.Has(alias) || !topics.Has(w.topic) {
		w.t.Errorf("after the walk the cluster has %v (%v)", topics.Names(), err)
	}
}

func TestAListingShowsAliasesOnly(t *testing.T) {
	w := embeddedWorld(t)
	w.createTopic("payroll", 1)
	conn := w.connect(w.subscriber)
	direct, err := kadm.NewClient(w.direct()).ListTopics(w.ctx)
	w.check(err)
	for name, test := range map[string]struct {
		request kmsg.MetadataRequest
		want    []string
	}{
		"null":            {kmsg.MetadataRequest{Version: 12}, []string{alias}},
		"empty in v0":     {kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}, []string{alias}},
		"empty":           {kmsg.MetadataRequest{Version: 1, Topics: []kmsg.MetadataRequestTopic{}}, nil},
		"only hidden":     {kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new("payroll")}}}, nil},
		"hidden, by id":   {kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{TopicID: direct["payroll"].ID}}}, nil},
		"alias, other id": {kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new(alias), TopicID: direct["payroll"].ID}}}, nil},
	} {
		response, err := test.request.RequestWith(w.ctx, conn)
		w.check(err)
		var got []string
		for _, topic := range response.Topics {
			if len(topic.Partitions) > 0 {
				got = append(got, *topic.Topic)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestEachOptionOnATopicGoesOneWay(t *testing.T) {
	w := embeddedWorld(t, withProduceOption)
	client := w.through(w.subscriber, kgo.ConsumeTopics(alias))
	w.check(client.ProduceSync(w.ctx, &kgo.Record{Topic: inbox, Value: []byte(claim(1))}).FirstErr())
	if err := client.ProduceSync(w.ctx, &kgo.Record{Topic: alias, Value: []byte(claim(2))}).FirstErr(); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Errorf("writing the consume option: %v", err)
	}
	if got := w.fetch(w.connect(w.subscriber), fetchOf(inbox, 0, 0)); got.ErrorCode != kerr.TopicAuthorizationFailed.Code {
		t.Errorf("reading the produce option: %+v", got)
	}
	silent := w.through(w.subscriber, kgo.RequiredAcks(kgo.NoAck()), kgo.DisableIdempotentWrite())
	w.check(silent.ProduceSync(w.ctx, &kgo.Record{Topic: inbox, Value: []byte(claim(3))}).FirstErr())
	if got := w.consume(client, 2); !slices.Equal(got, []string{redacted(1), redacted(3)}) {
		t.Errorf("got %q", got)
	}
	topics, err := kadm.NewClient(client).ListTopics(w.ctx)
	if err != nil || len(topics) != 2 || topics[alias].ID == topics[inbox].ID {
		t.Errorf("the subscriber sees %v (%v), want two topics with two ids", topics, err)
	}
}

func TestARevokedProducerCannotCommit(t *testing.T) {
	w := embeddedWorld(t, withProduceOption)
	producer, probe := w.through(w.subscriber, kgo.TransactionalID("writer")), w.connect(w.subscriber)
	w.check(errors.Join(producer.BeginTransaction(), producer.ProduceSync(w.ctx, &kgo.Record{Topic: inbox, Value: []byte(claim(1))}).FirstErr()))
	w.bundle.Delete("analytics/"+inbox, bundle.Subscription{})
	w.eventually("the option is gone", func() bool {
		response, err := (&kmsg.MetadataRequest{Version: 4}).RequestWith(w.ctx, probe)
		return err == nil && len(response.Topics) == 1
	})
	if err := producer.EndTransaction(w.ctx, kgo.TryCommit); !errors.Is(err, kerr.TransactionalIDAuthorizationFailed) {
		t.Errorf("committing: %v", err)
	}
}

func TestOnlyRecordsMayMakeAProduceLarge(t *testing.T) {
	w := embeddedWorld(t)
	for _, version := range []int16{8, 12} {
		ofRecords := &kmsg.ProduceRequest{Version: version, Acks: 1, Topics: []kmsg.ProduceRequestTopic{{Topic: alias, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: make([]byte, 5<<20)}}}}}
		ofTopics := &kmsg.ProduceRequest{Version: version, Acks: 1, Topics: make([]kmsg.ProduceRequestTopic, 1_500_000)}
		_, recordsErr := ofRecords.RequestWith(w.ctx, w.connect(w.subscriber))
		if _, topicsErr := ofTopics.RequestWith(w.ctx, w.connect(w.subscriber)); recordsErr != nil || topicsErr == nil {
			t.Errorf("v%d: large records got %v, and many topics %v", version, recordsErr, topicsErr)
		}
	}
}

func TestApplicationsShareNoGroup(t *testing.T) {
	var other testbed.Account
	w := embeddedWorld(t, func(w *world) { other.Username, other.Password = w.bundle.Subscribe("billing", alias) })
	w.write(claim(1))
	readsFromTheStart := func(account testbed.Account) {
		consumer := w.through(account, kgo.ConsumeTopics(alias), kgo.ConsumerGroup("readers"))
		if got := w.consume(consumer, 1); got[0] != redacted(1) {
			t.Errorf("%s read %s", account.Username, got)
		}
		w.check(consumer.CommitUncommittedOffsets(w.ctx))
		if groups, err := kadm.NewClient(consumer).ListGroups(w.ctx); err != nil || !slices.Equal(groups.Groups(), []string{"readers"}) {
			t.Errorf("%s lists the groups %v (%v)", account.Username, groups.Groups(), err)
		}
		consumer.Close()
	}
	readsFromTheStart(w.subscriber)
	readsFromTheStart(other)

	old := w.connect(other)
	w.bundle.Delete("billing/"+alias, bundle.Subscription{})
	w.bundle.Delete("billing", bundle.Application{})
	other.Username, other.Password = w.bundle.Subscribe("billing", alias)
	w.eventually("the new application can read", func() bool { return w.serves(w.dial(other)) })
	if _, err := old.Request(w.ctx, fetchOf(alias, 0, 0)); err == nil {
		t.Error("the old application's connection is still served")
	}
	readsFromTheStart(other)
}

func TestAFailedSignInRevealsNothingAndServesNothing(t *testing.T) {
	w := embeddedWorld(t)
	var messages []string
	for _, user := range []string{w.subscriber.Username, "app:nobody"} {
		conn, err := w.dial(testbed.Account{Username: user, Password: "wrong"})
		if !errors.Is(err, kerr.SaslAuthenticationFailed) {
			t.Fatalf("%s: %v", user, err)
		}
		if _, err := conn.Request(w.ctx, &kmsg.MetadataRequest{Version: 4}); err == nil {
			t.Errorf("%s is served after failing", user)
		}
		messages = append(messages, err.Error())
	}
	if messages[0] != messages[1] {
		t.Errorf("the refusals differ: %q", messages)
	}

	for _, user := range []string{w.subscriber.Username, w.kafka.Admin.Username} {
		halfway := w.connect(testbed.Account{})
		w.check(halfway.Handshake(w.ctx, "SCRAM-SHA-512"))
		_, err := halfway.Request(w.ctx, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,n=" + user + ",r=abcdef")})
		w.check(err)
		if _, err := halfway.Request(w.ctx, &kmsg.MetadataRequest{Version: 4}); err == nil {
			t.Errorf("%s is served halfway through SCRAM", user)
		}
	}
}
