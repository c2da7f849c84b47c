package record_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/internal/record/batch"
)

// objectsOnly leaves out what is not an object, and replaces the field a.
func objectsOnly(t *testing.T) *record.Pipeline {
	t.Helper()
	return compile(t, jsonSource(`{"type":"object","properties":{"a":{},"b":{}}}`), filteringAnd(replace("$.a")))
}

func offsets(t *testing.T, batches []byte) []int64 {
	t.Helper()
	var all []int64
	for _, r := range consume(t, batches) {
		all = append(all, r.Offset)
	}
	return all
}

func TestEveryCodecKeepsAllButTheRedactedText(t *testing.T) {
	// Long enough for several blocks of snappy and lz4.
	padding := strings.Repeat("0123456789", 20_000)
	sent := func(a string) []kmsg.Record {
		return []kmsg.Record{
			{OffsetDelta: 1, TimestampDelta64: -5, Value: []byte(`{"a":"` + a + `","b":"` + padding + `"}`)},
			{OffsetDelta: 300, TimestampDelta64: 1 << 40, Value: []byte(`{"a":"` + a + `"}`)},
			{OffsetDelta: 301},
		}
	}
	const transactional, logAppendTime = 0x10, 0x08
	p := objectsOnly(t)
	for _, c := range codecs {
		for _, flags := range []int16{0, transactional | logAppendTime} {
			first, second := header(1000), header(2000)
			first.Attributes, first.LastOffsetDelta = flags, 500
			nonconforming := kmsg.Record{OffsetDelta: 302, Value: []byte("1")}
			fetched := slices.Concat(encode(c, first, append(sent("secret"), nonconforming)...), encode(c, second, sent("secret")...))
			expected := slices.Concat(encode(c, first, sent("X")...), encode(c, second, sent("X")...))

			got := rewrite(t, p, fetched, 0, noBudget).Batches
			if !reflect.DeepEqual(consume(t, got), consume(t, expected)) {
				t.Errorf("%s: the client reads other records than expected", c.name)
			}
			// From the attributes to the record count.
			if !bytes.Equal(got[21:61], expected[21:61]) {
				t.Errorf("%s: the header is %x, want %x", c.name, got[21:61], expected[21:61])
			}
			if isXerial := bytes.HasPrefix(got[61:], []byte("\x82SNAPPY")); isXerial != (c.name == "xerial") {
				t.Errorf("%s: the snappy framing changed", c.name)
			}
		}
	}
}

func TestScanning(t *testing.T) {
	first := encode(codecs[1], header(10), values(`{}`, `{"b":"`+strings.Repeat("x", 5000)+`"}`, `{"a":1}`)...)
	dropped := encode(plain, header(13), values(`1`, `2`)...)
	compactedAway := encode(plain, header(15))
	all := slices.Concat(first, dropped, compactedAway, commitMarker(16), encode(plain, header(17), values(`{}`)...))

	p := objectsOnly(t)
	for name, c := range map[string]struct {
		fetched     []byte
		from        int64
		budget      int
		wantOffsets []int64
		want        record.Result
	}{
		"all":                   {all, 10, noBudget, []int64{10, 11, 12, 16, 17}, record.Result{Next: 18, Delivered: 3, Filtered: 2, Withheld: 1}},
		"from mid-batch":        {all, 14, noBudget, []int64{16, 17}, record.Result{Next: 18, Delivered: 1, Filtered: 1}},
		"from after the marker": {all, 17, noBudget, []int64{17}, record.Result{Next: 18, Delivered: 1}},
		"trailing fragment":     {all[:len(all)-1], 15, noBudget, []int64{16}, record.Result{Next: 17}},
		"no budget":             {all, 10, 0, []int64{10, 11, 12}, record.Result{Next: 13, Delivered: 2, Withheld: 1}},
		"budget is inflated":    {all, 10, 4000, []int64{10, 11, 12}, record.Result{Next: 13, Delivered: 2, Withheld: 1}},
		"nothing survives":      {slices.Concat(dropped, compactedAway), 13, noBudget, nil, record.Result{Next: 16, Filtered: 2}},
		"only earlier records":  {first, 50, noBudget, nil, record.Result{Next: 50}},
		"only a fragment":       {first[:70], 10, noBudget, nil, record.Result{Next: 10}},
		"nothing fetched":       {nil, 10, noBudget, nil, record.Result{Next: 10}},
	} {
		got := rewrite(t, p, c.fetched, c.from, c.budget)
		if got.Batches == nil || (len(got.Batches) == 0) != (c.wantOffsets == nil) || !slices.Equal(offsets(t, got.Batches), c.wantOffsets) {
			t.Errorf("%s: got offsets %v in %d bytes, want %v", name, offsets(t, got.Batches), len(got.Batches), c.wantOffsets)
		}
		if got.Batches = nil; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	if got := rewrite(t, p, all[:len(all)-1], 13, noBudget).Batches; !bytes.Equal(got, commitMarker(16)) {
		t.Errorf("got %x, want only the marker, unchanged", got)
	}
}

func TestUnreadableBatches(t *testing.T) {
	good := encode(plain, header(0), values(`{}`)...)
	broken := func(change func(b []byte) []byte) []byte {
		return change(encode(plain, header(1), values(`{}`, `{}`)...))
	}
	set := func(at int, to byte) []byte {
		return broken(func(b []byte) []byte { b[at] = to; return sealed(b) })
	}
	type unreadable struct {
		batch []byte
		want  error
	}
	cases := map[string]unreadable{
		"magic 0":           {set(16, 0), batch.ErrOldFormat},
		"magic 1":           {set(16, 1), batch.ErrOldFormat},
		"checksum":          {broken(func(b []byte) []byte { b[17]++; return b }), batch.ErrChecksum},
		"negative length":   {broken(func(b []byte) []byte { b[8] = 0xff; return b }), batch.ErrMalformed},
		"trailing bytes":    {broken(func(b []byte) []byte { return sealed(append(b, 0)) }), batch.ErrMalformed},
		"unknown codec":     {set(22, 5), batch.ErrMalformed},
		"offset past range": {set(26, 0), batch.ErrMalformed},
		"negative count":    {set(57, 0xff), batch.ErrMalformed},
		"count too high":    {set(60, 3), batch.ErrMalformed},
		"count too low":     {set(60, 1), batch.ErrMalformed},
	}
	huge := kmsg.Record{Value: make([]byte, batch.MaxInflated)}
	for _, c := range codecs[1:] {
		cases[c.name+" garbage"] = unreadable{set(22, byte(c.number)), batch.ErrMalformed}
		cases[c.name+" too large"] = unreadable{encode(c, header(1), huge), batch.ErrTooLarge}
	}

	p := objectsOnly(t)
	for name, c := range cases {
		if got, err := p.Rewrite(slices.Concat(c.batch, good), 1, noBudget); !errors.Is(err, c.want) || len(got.Batches) > 0 {
			t.Errorf("%s as the first batch: got %d bytes and %v, want %v", name, len(got.Batches), err, c.want)
		}
		got := rewrite(t, p, slices.Concat(good, c.batch, good), 0, noBudget)
		if want := (record.Result{Batches: good, Next: 1, Delivered: 1}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s after a good batch: got %+v, want %+v", name, got, want)
		}
	}
}

func TestBatchesThatCompressVeryWellAreRead(t *testing.T) {
	for _, c := range codecs {
		for _, count := range []int{300, 3000} {
			fetched := encode(c, header(0), values(slices.Repeat([]string{`{"a":"` + strings.Repeat("secret", 60) + `"}`}, count)...)...)
			// A new pipeline has no buffer that an earlier batch has grown.
			if got, err := objectsOnly(t).Rewrite(fetched, 0, noBudget); err != nil || got.Delivered != count {
				t.Errorf("%s: got %d of %d records, and %v", c.name, got.Delivered, count, err)
			}
		}
	}
}

func TestWithoutControlsBatchesAreNotOpened(t *testing.T) {
	notGzip := codec{"not gzip", 1, plain.compress}
	whole := slices.Concat(encode(notGzip, header(0), values("a", "b", "c")...), commitMarker(3))
	fetched := slices.Concat(whole, whole[:70])
	for _, controls := range []record.Controls{{}, {RecordKey: &record.KeyControl{Action: record.KeyPass}}} {
		got := rewrite(t, compile(t, claims, controls), fetched, 1, noBudget)
		if want := (record.Result{Batches: whole, Next: 4, Delivered: 2}); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if &got.Batches[0] != &fetched[0] {
			t.Error("the batches were copied")
		}
	}
}

func describe(r *kgo.Record) string {
	show := func(field []byte) string {
		if field == nil {
			return "null"
		}
		return "<" + string(field) + ">"
	}
	parts := []string{show(r.Key), show(r.Value)}
	for _, h := range r.Headers {
		parts = append(parts, h.Key+"="+show(h.Value))
	}
	return strings.Join(parts, " ")
}

func TestKeysAndHeaders(t *testing.T) {
	headers := []kmsg.Header{{Key: "t", Value: []byte{}}, {Key: "T", Value: []byte("s")}, {Key: "t"}}
	fetched := encode(plain, header(0),
		kmsg.Record{Key: []byte("k"), Value: []byte(`{}`), Headers: headers},
		kmsg.Record{OffsetDelta: 1, Key: []byte{}, Headers: headers},
		kmsg.Record{OffsetDelta: 2, Value: []byte(`?`), Headers: headers},
		kmsg.Record{OffsetDelta: 3, Key: []byte("k"), Value: []byte{}})
	const reason = " sluice-withheld=<malformed>"
	redactions := []record.Redaction{replace("$.a")}
	k, empty := "<"+hmacHex("k")+">", "<"+hmacHex("")+">"

	for name, c := range map[string]struct {
		source   record.Source
		controls record.Controls
		want     []string
	}{
		"redaction drops every header": {schemaless, redacting(redactions...),
			[]string{"null <{}>", "null null", "null <>" + reason, "null <>" + reason}},
		"hashed keys and listed headers": {
			schemaless,
			record.Controls{Redactions: redactions, RecordKey: &record.KeyControl{Action: record.KeyHash, Hash: keyedHash}, Headers: []string{"t"}},
			[]string{k + " <{}> t=<> t=null", empty + " null t=<> t=null", "null <> t=<> t=null" + reason, k + " <>" + reason},
		},
		"listed headers on any format": {record.Source{}, record.Controls{Headers: []string{"T"}},
			[]string{"<k> <{}> T=<s>", "<> null T=<s>", "null <?> T=<s>", "<k> <>"}},
		"filtering alone leaves both": {jsonSource(`{}`), filtering,
			[]string{"<k> <{}> t=<> T=<s> t=null", "<> null t=<> T=<s> t=null"}},
	} {
		var got []string
		for _, r := range consume(t, rewrite(t, compile(t, c.source, c.controls), fetched, 0, noBudget).Batches) {
			got = append(got, describe(r))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestConcurrentCallsShareNothing(t *testing.T) {
	p := compile(t, schemaless, redacting(hash("$.a")))
	results := make([][]record.Result, len(codecs))
	var group sync.WaitGroup
	for i, c := range codecs {
		group.Go(func() {
			for j := range 30 {
				result, err := p.Rewrite(encode(c, header(0), values(fmt.Sprintf(`{"a":"%d-%d"}`, i, j))...), 0, noBudget)
				if err != nil {
					t.Error(err)
				}
				results[i] = append(results[i], result)
			}
		})
	}
	group.Wait()
	for i := range results {
		for j, result := range results[i] {
			want := `{"a":"` + hmacHex(fmt.Sprintf("%d-%d", i, j)) + `"}`
			if got := consume(t, result.Batches); len(got) != 1 || string(got[0].Value) != want {
				t.Fatalf("call %d of goroutine %d did not get its own record", j, i)
			}
		}
	}
}
