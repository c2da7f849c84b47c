// Package jsonwalk validates, prunes and redacts a JSON value in one pass over its bytes.
// The output is the input with spans cut out or replaced, so everything else stays byte for byte.
package jsonwalk

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"sluice.local/terraform-provider-sluice/internal/record/fieldpath"
	"sluice.local/terraform-provider-sluice/internal/record/schema"
	"sluice.local/terraform-provider-sluice/internal/record/verdict"
)

const (
	// MaxDepth bounds the nesting of objects and arrays in a value.
	MaxDepth = 256
	// MaxGrowth bounds how much longer redaction may make a value.
	MaxGrowth = 16 << 20
)

// Redactor appends to dst the text that stands in for text. It must be valid UTF-8.
type Redactor func(dst, text []byte) []byte

// Walker applies one option's controls to values, for one goroutine.
type Walker struct {
	filter    *schema.Node
	paths     *fieldpath.Tree
	redactors []Redactor

	tokens
	// out holds the result for src[:copied].
	out     []byte
	copied  int
	standIn []byte
	// unredactable is kept until the end, because a value that also fails the filter is left out, not withheld.
	unredactable verdict.Verdict
}

// New makes a walker. Without a filter nothing is validated or pruned. Redactors are numbered as the paths are.
func New(filter *schema.Node, paths *fieldpath.Tree, redactors []Redactor) *Walker {
	return &Walker{filter: filter, paths: paths, redactors: redactors}
}

// Apply returns the value as a subscriber may see it, valid until the next call, or nil and the reason.
func (w *Walker) Apply(value []byte) ([]byte, verdict.Verdict) {
	w.reset(value)
	w.out, w.copied, w.unredactable = w.out[:0], 0, verdict.Pass

	result := w.value(w.next(), w.filter, w.paths, 0)
	switch {
	case result != verdict.Pass:
		return nil, result
	case !w.atEnd():
		return nil, verdict.Malformed
	case w.unredactable != verdict.Pass:
		return nil, w.unredactable
	}
	w.cut(len(value), len(value))
	return w.out, verdict.Pass
}

// cut leaves src[start:end] out of the result.
func (w *Walker) cut(start, end int) {
	w.out = append(w.out, w.src[w.copied:start]...)
	w.copied = end
}

// value walks the value that begins with t. Either of node and paths may be nil.
func (w *Walker) value(t token, node *schema.Node, paths *fieldpath.Tree, depth int) verdict.Verdict {
	if t.first == 0 {
		return verdict.Malformed
	}
	if node != nil && !w.conforms(t, node) {
		return verdict.Nonconforming
	}
	// A null holds nothing to hide.
	if paths != nil && t.first != 'n' {
		if t.first != firstByteOf[paths.Shape] {
			w.unredactable, paths = verdict.WrongType, nil
		} else if paths.Shape == fieldpath.Target {
			w.redact(t, w.redactors[paths.Path])
		}
	}
	switch {
	case t.first != '{' && t.first != '[':
		return verdict.Pass
	case depth == MaxDepth:
		return verdict.TooDeep
	case t.first == '{':
		return w.object(node, paths, depth+1)
	default:
		return w.array(node, paths, depth+1)
	}
}

var firstByteOf = [...]byte{fieldpath.Target: '"', fieldpath.Object: '{', fieldpath.Array: '['}

// conforms judges a scalar whole, and an object or array by its type.
func (w *Walker) conforms(t token, node *schema.Node) bool {
	switch t.first {
	case '"':
		return node.Allows(schema.String) && (!node.InspectsText() || node.Rejects(w.text(t)) == "")
	case '{':
		return node.Allows(schema.Object)
	case '[':
		return node.Allows(schema.Array)
	case 'n':
		return node.Allows(schema.Null)
	case 't':
		return node.Allows(schema.True)
	case 'f':
		return node.Allows(schema.False)
	default:
		return node.AcceptsNumber(w.src[t.start:t.end])
	}
}

func (w *Walker) redact(t token, redactor Redactor) {
	if w.unredactable != verdict.Pass {
		return
	}
	w.standIn = redactor(w.standIn[:0], w.text(t))
	w.cut(t.start, t.end)
	// Quoting fails only on invalid UTF-8, which a Redactor does not write.
	w.out, _ = jsontext.AppendQuote(w.out, w.standIn)
	if len(w.out)-w.copied > MaxGrowth {
		w.unredactable = verdict.TooLarge
	}
}

func (w *Walker) object(node *schema.Node, paths *fieldpath.Tree, depth int) verdict.Verdict {
	var count, required, kept int
	for {
		// A member's span begins where the one before it ended, so it includes its leading comma.
		start := w.end
		key := w.next()
		if key.first == '}' {
			break
		}
		if key.first != '"' {
			return verdict.Malformed
		}

		member, memberPaths := &unfiltered, (*fieldpath.Tree)(nil)
		if node != nil || paths != nil {
			name := w.text(key)
			memberPaths = paths.Field(name)
			if node != nil {
				member = node.Member(name)
			}
		}

		var result verdict.Verdict
		if member.Declared {
			if kept == 0 && count > 0 {
				// The members before this one are gone, so its comma goes too.
				w.cut(start, start+bytes.IndexByte(w.src[start:], ',')+1)
			}
			kept++
			result = w.value(w.next(), member.Node, memberPaths, depth)
		} else {
			result = w.prune(start, member.Node, depth)
		}
		if result != verdict.Pass {
			return result
		}
		count++
		if member.Required {
			required++
		}
	}
	if node != nil && !node.AcceptsMembers(count, required) {
		return verdict.Nonconforming
	}
	return verdict.Pass
}

// unfiltered stands for every member when there is no filter.
var unfiltered = schema.Member{Declared: true}

// prune judges the value of the member that begins at start, and leaves the whole member out.
func (w *Walker) prune(start int, node *schema.Node, depth int) verdict.Verdict {
	w.cut(start, start)
	size := len(w.out)
	result := w.value(w.next(), node, nil, depth)
	w.out, w.copied = w.out[:size], w.end
	return result
}

func (w *Walker) array(node *schema.Node, paths *fieldpath.Tree, depth int) verdict.Verdict {
	count := 0
	for t := w.next(); t.first != ']'; t = w.next() {
		var item *schema.Node
		if node != nil {
			item = node.Item(count)
		}
		if result := w.value(t, item, paths.Element(count), depth); result != verdict.Pass {
			return result
		}
		count++
	}
	if node != nil && !node.AcceptsItems(count) {
		return verdict.Nonconforming
	}
	return verdict.Pass
}
