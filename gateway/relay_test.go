package gateway_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

func TestPipelinedResponsesKeepTheirOrderAndIDs(t *testing.T) {
	w := embeddedWorld(t)
	conn := w.connect(w.kafka.Admin)
	unanswered := &kmsg.ProduceRequest{Version: 9, Acks: 0}
	requests := []kmsg.Request{fetchOf(w.topic, 0, 200*time.Millisecond), unanswered, &kmsg.MetadataRequest{Version: 9}, &kmsg.ListGroupsRequest{}, &kmsg.ApiVersionsRequest{}}
	ids := []int32{-1, 7, -1, 1<<31 - 1, 0}
	var sent []byte
	for i, request := range requests {
		sent = append(sent, kmsg.NewRequestFormatter().AppendRequest(nil, request, ids[i])...)
	}
	_, err := conn.Write(sent)
	w.check(err)

	for i, request := range requests {
		if request == unanswered {
			continue
		}
		size, err := conn.ReadResponseHead(ids[i])
		w.check(err)
		w.check(conn.ReadResponseBody(size, request.ResponseKind()))
	}
}

func TestRecordsOfAnySizeAreRelayedUnchanged(t *testing.T) {
	w := embeddedWorld(t)
	var values []string
	for _, size := range []int{1, 4000, 4200, 33_000, 900_000, 2} {
		values = append(values, strings.Repeat(strconv.Itoa(size), size)[:size])
	}
	client := w.through(w.kafka.Admin, kgo.ConsumeTopics(w.topic), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0))
	for _, record := range w.records(values...) {
		w.check(client.ProduceSync(w.ctx, record).FirstErr())
	}
	if !slices.Equal(w.consume(client, len(values)), values) {
		t.Error("the records came back changed")
	}
}

func TestANewLeadersAddressIsDisguised(t *testing.T) {
	w := embeddedWorld(t)
	w.kafka.Fake.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return &kmsg.ProduceResponse{Version: request.GetVersion(), Brokers: []kmsg.ProduceResponseBroker{{NodeID: 5, Host: "127.0.0.2", Port: 1}}}, nil, true
	})
	response, err := (&kmsg.ProduceRequest{Version: 10, Acks: -1}).RequestWith(w.ctx, w.connect(w.kafka.Admin))
	w.check(err)
	_, port, _ := net.SplitHostPort(w.gateway.Address)
	if got := response.Brokers[0]; got.Host != "127.0.0.1" || strconv.Itoa(int(got.Port)-1-5) != port {
		t.Fatalf("broker 5 is advertised as %s:%d by the gateway at %s", got.Host, got.Port, w.gateway.Address)
	}
}

func TestTooNewAVersionsRequestCanBeRepeated(t *testing.T) {
	w := embeddedWorld(t)
	conn := w.connect(testbed.Account{})
	_, err := conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, &kmsg.ApiVersionsRequest{Version: 99}, 1))
	w.check(err)
	size, err := conn.ReadResponseHead(1)
	w.check(err)
	var refusal kmsg.ApiVersionsResponse
	w.check(conn.ReadResponseBody(size, &refusal))
	if refusal.ErrorCode != kerr.UnsupportedVersion.Code || len(refusal.ApiKeys) != 1 {
		t.Fatalf("got %+v", refusal)
	}
	retried, err := (&kmsg.ApiVersionsRequest{Version: refusal.ApiKeys[0].MaxVersion}).RequestWith(w.ctx, conn)
	if err != nil || retried.ErrorCode != 0 || len(retried.ApiKeys) < 20 {
		t.Errorf("the second request got %+v, %v", retried, err)
	}
	for _, api := range retried.ApiKeys {
		if key := kmsg.Key(api.ApiKey); (key == kmsg.Produce || key == kmsg.SASLHandshake) && api.MinVersion != 0 {
			t.Errorf("%s is advertised from version %d, which old librdkafka takes for its absence", key.Name(), api.MinVersion)
		}
	}
}

func TestBadFramesEndOnlyTheirOwnConnection(t *testing.T) {
	w := embeddedWorld(t)
	healthy := w.connect(w.subscriber)
	for name, frame := range map[string][]byte{
		"negative length":  {0xff, 0xff, 0xff, 0xff},
		"too short":        {0, 0, 0, 1, 0},
		"large, unsigned":  {0, 2, 0, 0},
		"a TLS hello":      {0x16, 3, 1, 2, 0, 1},
		"a cut-off header": {0, 0, 0, 10, 0, 18, 0, 0, 0, 0, 0, 1, 0x7f, 0xff},
		"an unknown key":   {0, 0, 0, 10, 0, 200, 0, 0, 0, 0, 0, 1, 0xff, 0xff},
	} {
		conn := w.connect(testbed.Account{})
		_, err := conn.Write(frame)
		w.check(errors.Join(err, conn.SetDeadline(time.Now().Add(10*time.Second))))
		if reply, err := io.ReadAll(conn); len(reply) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: got %q, %v; want the connection closed", name, reply, err)
		}
	}
	w.write(claim(1))
	if got := w.fetch(healthy, fetchOf(alias, 0, 0)); !bytes.Contains(got.RecordBatches, []byte(redacted(1))) {
		t.Errorf("the other connection got %+v", got)
	}
}

func TestARequestInFlightIsAnsweredAtShutdown(t *testing.T) {
	w := embeddedWorld(t)
	fetches, conn, answered := w.countAtBroker(kmsg.Fetch), w.connect(w.kafka.Admin), make(chan error, 1)
	go func() {
		_, err := conn.Request(w.ctx, fetchOf(w.topic, 0, time.Second))
		answered <- err
	}()
	w.eventually("the fetch waits", func() bool { return fetches.Load() > 0 })
	w.check(errors.Join(w.gateway.Stop(), <-answered))
}
