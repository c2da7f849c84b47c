// Package fieldpath parses the paths of redactions and merges them into one tree, whatever the records' format.
package fieldpath

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// MaxSteps bounds the length of a path.
const MaxSteps = 64

// StepKind says how a step leads from a value to those inside it.
type StepKind int

// The kinds of step.
const (
	Field StepKind = iota
	Element
	EveryElement
)

// Step is one level of a path. Name belongs to a Field, and Index to an Element.
type Step struct {
	Kind  StepKind
	Name  string
	Index int
}

// Path leads from the top of a value to the fields to redact.
type Path []Step

var (
	quotedName = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	plainName  = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
)

// Parse reads the part of JSONPath (RFC 9535) that can be followed in one pass.
func Parse(text string) (Path, error) {
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a JSON path (%w); write it like $.patient.name, $.lines[*].note or $['first-name']", text, err)
	}
	// The parser reads .* as [*], but its author means an object's fields.
	if strings.Contains(quotedName.ReplaceAllString(text, ""), ".*") {
		return nil, errors.New(".* is not supported yet; name each field, or use [*] for the elements of an array")
	}
	segments := parsed.Query().Segments()
	if len(segments) == 0 {
		return nil, errors.New("$ is the whole value; name a field, such as $.patient.name")
	}
	if len(segments) > MaxSteps {
		return nil, fmt.Errorf("the path has %d steps, and the limit is %d", len(segments), MaxSteps)
	}
	path := make(Path, len(segments))
	for i, segment := range segments {
		step, ok := stepOf(segment)
		if !ok {
			return nil, fmt.Errorf("%s is not supported yet; each step is one field name, one index from 0 up, or [*]", segment)
		}
		path[i] = step
	}
	return path, nil
}

func stepOf(segment *spec.Segment) (Step, bool) {
	if segment.IsDescendant() || len(segment.Selectors()) != 1 {
		return Step{}, false
	}
	switch selector := segment.Selectors()[0].(type) {
	case spec.Name:
		return Step{Kind: Field, Name: string(selector)}, true
	case spec.Index:
		return Step{Kind: Element, Index: int(selector)}, selector >= 0
	case spec.WildcardSelector:
		return Step{Kind: EveryElement}, true
	default:
		return Step{}, false
	}
}

func (p Path) String() string {
	var text strings.Builder
	text.WriteString("$")
	for _, step := range p {
		switch {
		case step.Kind == EveryElement:
			text.WriteString("[*]")
		case step.Kind == Element:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case plainName.MatchString(step.Name):
			text.WriteString("." + step.Name)
		default:
			text.WriteString("[" + strconv.Quote(step.Name) + "]")
		}
	}
	return text.String()
}

// Conflict explains why p and other cannot both be redacted, or returns nil.
func (p Path) Conflict(other Path) error {
	for i := range min(len(p), len(other)) {
		a, b := p[i], other[i]
		if (a.Kind == Field) != (b.Kind == Field) {
			return fmt.Errorf("%s and %s disagree on whether %s is an object or an array; correct one of them", p, other, p[:i])
		}
		if a != b && a.Kind != EveryElement && b.Kind != EveryElement {
			return nil
		}
	}
	return fmt.Errorf("%s overlaps %s; a field takes one redaction, so remove or narrow one of them", p, other)
}
