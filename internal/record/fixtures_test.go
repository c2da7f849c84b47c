package record_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/record"
)

//go:embed testdata/claim.schema.json
var claimSchema string

const (
	testKey  = "0123456789abcdef0123456789abcdef"
	noBudget = math.MaxInt
)

var (
	schemaless = record.Source{Format: record.FormatJSON}
	claims     = jsonSource(claimSchema)
	keyedHash  = &record.Hash{Algorithm: "HMAC-SHA-256", Key: "research"}
	filtering  = record.Controls{SchemaFiltering: true}
)

// failer is the part of testing.TB that rapid.T has too.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func jsonSource(schema string) record.Source {
	return record.Source{Format: record.FormatJSON, Schema: schema}
}

func testKeys(name string) ([]byte, error) {
	switch name {
	case "research":
		return []byte(testKey), nil
	case "short":
		return []byte(testKey[1:]), nil
	default:
		return nil, errors.New("no such key")
	}
}

func hmacHex(text string) string {
	mac := hmac.New(sha256.New, []byte(testKey))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func replace(path string) record.Redaction { return record.Redaction{Path: path, Replace: new("X")} }
func hash(path string) record.Redaction    { return record.Redaction{Path: path, Hash: keyedHash} }

func redacting(redactions ...record.Redaction) record.Controls {
	return record.Controls{Redactions: redactions, RecordKey: &record.KeyControl{Action: record.KeyDrop}}
}

func filteringAnd(redactions ...record.Redaction) record.Controls {
	controls := redacting(redactions...)
	controls.SchemaFiltering = true
	return controls
}

func compile(t failer, source record.Source, controls record.Controls) *record.Pipeline {
	t.Helper()
	p, err := record.Compile(source, controls, testKeys)
	if err != nil {
		t.Fatalf("Compile: %v", err)
	}
	return p
}

func rewrite(t failer, p *record.Pipeline, fetched []byte, from int64, budget int) record.Result {
	t.Helper()
	result, err := p.Rewrite(fetched, from, budget)
	if err != nil {
		t.Fatalf("Rewrite: %v", err)
	}
	return result
}

const filtered = "(filtered)"

func withheld(reason string) string { return "(withheld: " + reason + ")" }

// outcome sends one value through p and returns what a client gets, or filtered or withheld(reason).
func outcome(t failer, p *record.Pipeline, value string) string {
	t.Helper()
	records := consume(t, rewrite(t, p, encode(plain, header(0), values(value)...), 0, noBudget).Batches)
	if len(records) == 0 {
		return filtered
	}
	got := records[0]
	if len(got.Headers) == 1 && got.Headers[0].Key == record.WithheldHeader && got.Value != nil && len(got.Value) == 0 {
		return withheld(string(got.Headers[0].Value))
	}
	return string(got.Value)
}

// consume reads batches as a franz-go client does.
func consume(t failer, batches []byte) []*kgo.Record {
	t.Helper()
	partition, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{KeepControlRecords: true},
		&kmsg.FetchResponseTopicPartition{RecordBatches: batches}, kgo.DefaultDecompressor(), nil)
	if partition.Err != nil {
		t.Fatalf("the client cannot read the batches: %v", partition.Err)
	}
	return partition.Records
}

type codec struct {
	name     string
	number   int16
	compress func([]byte) []byte
}

var (
	plain  = codec{"none", 0, func(records []byte) []byte { return records }}
	codecs = []codec{
		plain,
		{"gzip", 1, clientCompressor(kgo.GzipCompression())},
		{"snappy", 2, clientCompressor(kgo.SnappyCompression())},
		{"xerial", 2, func(records []byte) []byte { return xerial.Encode(nil, records) }},
		{"lz4", 3, clientCompressor(kgo.Lz4Compression())},
		{"zstd", 4, clientCompressor(kgo.ZstdCompression())},
		{"streamed zstd", 4, streamZstd},
	}
)

// streamZstd leaves the size out of the frame, as librdkafka does.
func streamZstd(records []byte) []byte {
	var frame bytes.Buffer
	writer, err := zstd.NewWriter(&frame, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	if err != nil {
		panic(err)
	}
	_, err = writer.Write(records)
	if err := errors.Join(err, writer.Flush(), writer.Close()); err != nil {
		panic(err)
	}
	return frame.Bytes()
}

func clientCompressor(codec kgo.CompressionCodec) func([]byte) []byte {
	compressor, err := kgo.DefaultCompressor(codec)
	if err != nil {
		panic(err)
	}
	return func(records []byte) []byte {
		compressed, _ := compressor.Compress(new(bytes.Buffer), records)
		return compressed
	}
}

func values(texts ...string) []kmsg.Record {
	records := make([]kmsg.Record, len(texts))
	for i, text := range texts {
		records[i] = kmsg.Record{OffsetDelta: int32(i), Value: []byte(text)}
	}
	return records
}

func header(offset int64) kmsg.RecordBatch {
	return kmsg.RecordBatch{
		FirstOffset: offset, Magic: 2, PartitionLeaderEpoch: 7, FirstTimestamp: 1000, MaxTimestamp: 9000,
		ProducerID: 42, ProducerEpoch: 3, FirstSequence: 11,
	}
}

func encode(c codec, batch kmsg.RecordBatch, records ...kmsg.Record) []byte {
	var payload []byte
	for _, r := range records {
		// With Length unset, the length takes one byte.
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		payload = r.AppendTo(payload)
		batch.LastOffsetDelta = max(batch.LastOffsetDelta, r.OffsetDelta)
	}
	batch.Attributes |= c.number
	batch.NumRecords = int32(len(records))
	batch.Records = c.compress(payload)
	return sealed(batch.AppendTo(nil))
}

// sealed corrects a batch's length and checksum.
func sealed(batch []byte) []byte {
	binary.BigEndian.PutUint32(batch[8:], uint32(len(batch)-12))
	binary.BigEndian.PutUint32(batch[17:], crc32.Checksum(batch[21:], crc32.MakeTable(crc32.Castagnoli)))
	return batch
}

func commitMarker(offset int64) []byte {
	batch := header(offset)
	batch.Attributes = 0x30
	return encode(plain, batch, kmsg.Record{Key: []byte{0, 0, 0, 1}, Value: make([]byte, 6)})
}
