package jsonwalk

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// token is the place of one JSON token in the value.
type token struct {
	// first is its first byte, which tells its kind, or 0 if the value is not valid JSON here.
	first      byte
	start, end int
}

// tokens reads one JSON value. Its decoder refuses repeated keys, however they are escaped,
// invalid UTF-8 and a byte-order mark, since parsers disagree on what those mean.
type tokens struct {
	src       []byte
	end       int
	input     bytes.Buffer
	decoder   jsontext.Decoder
	unescaped []byte
}

var isSeparator = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, ',': true, ':': true}

func (t *tokens) reset(src []byte) {
	t.src, t.end = src, 0
	// The decoder reads a bytes.Buffer in place, and never writes to it.
	t.input = *bytes.NewBuffer(src)
	t.decoder.Reset(&t.input)
}

func (t *tokens) next() token {
	if _, err := t.decoder.ReadToken(); err != nil {
		return token{}
	}
	start := t.end
	for isSeparator[t.src[start]] {
		start++
	}
	t.end = int(t.decoder.InputOffset())
	return token{first: t.src[start], start: start, end: t.end}
}

// atEnd reports whether only white space is left.
func (t *tokens) atEnd() bool { return len(bytes.TrimLeft(t.src[t.end:], " \t\r\n")) == 0 }

// text returns a string token unescaped. It is valid until the next call.
func (t *tokens) text(s token) []byte {
	if plain := t.src[s.start+1 : s.end-1]; bytes.IndexByte(plain, '\\') < 0 {
		return plain
	}
	// The decoder has validated the string, so this cannot fail.
	t.unescaped, _ = jsontext.AppendUnquote(t.unescaped[:0], t.src[s.start:s.end])
	return t.unescaped
}
