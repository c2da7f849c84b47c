// Package schema compiles a JSON Schema into nodes that judge a value token by token.
package schema

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Kinds is a set of JSON types.
type Kinds uint8

// The JSON types. A number is an Integer or a Fraction.
const (
	Null Kinds = 1 << iota
	True
	False
	Integer
	Fraction
	String
	Array
	Object

	number   = Integer | Fraction
	allKinds = Null | True | False | number | String | Array | Object
)

// Node is what a schema asks of the value at one position. Nodes may form cycles.
type Node struct {
	kinds Kinds

	// The values of enum and const, nil without either. Listed literals are in kinds.
	listed *listedValues

	length  countRange
	pattern *regexp.Regexp
	format  *jsonschema.Format

	bounds  []bound
	divisor *decimal

	members     map[string]*Member
	otherMember Member
	required    int
	memberCount countRange

	firstItems []*Node
	otherItems *Node
	itemCount  countRange
}

// Member is what an object's schema says about one field name.
type Member struct {
	Node *Node
	// Declared fields are those in "properties", and only they pass filtering.
	Declared bool
	Required bool
}

type listedValues struct {
	strings map[string]bool
	numbers []decimal
}

type countRange struct{ least, most int }

func (r countRange) holds(count int) bool { return r.least <= count && count <= r.most }

// bound limits a number from one side: 1 for a minimum, -1 for a maximum.
type bound struct {
	limit     decimal
	side      int
	exclusive bool
}

// Allows reports whether a value may be of one of the kinds.
func (n *Node) Allows(kinds Kinds) bool { return n.kinds&kinds != 0 }

// InspectsText reports whether Rejects can find anything, so that callers need not unescape in vain.
func (n *Node) InspectsText() bool {
	return n.listed != nil || n.length != anyCount || n.pattern != nil || n.format != nil
}

// Rejects names the keyword that a string's unescaped text fails, or is empty if it conforms.
func (n *Node) Rejects(text []byte) string {
	switch {
	case n.listed != nil && !n.listed.strings[string(text)]:
		return "enum or const"
	case n.length.least > 0 && utf8.RuneCount(text) < n.length.least:
		return "minLength"
	case len(text) > n.length.most && utf8.RuneCount(text) > n.length.most:
		return "maxLength"
	case n.pattern != nil && !n.pattern.Match(text):
		return "pattern"
	case n.format != nil && n.format.Validate(string(text)) != nil:
		return "format"
	default:
		return ""
	}
}

// AcceptsNumber judges a valid JSON number, exactly.
func (n *Node) AcceptsNumber(text []byte) bool {
	if n.kinds&number == number && n.listed == nil && n.bounds == nil && n.divisor == nil {
		return true
	}
	var room [40]byte
	value := parseDecimal(text, room[:])
	if !n.Allows(kindOf(value)) {
		return false
	}
	for _, b := range n.bounds {
		if order := value.compare(b.limit) * b.side; order < 0 || order == 0 && b.exclusive {
			return false
		}
	}
	return (n.listed == nil || n.listed.hasNumber(value)) && (n.divisor == nil || value.isMultipleOf(*n.divisor))
}

func kindOf(value decimal) Kinds {
	if value.isInteger() {
		return Integer
	}
	return Fraction
}

func (l *listedValues) hasNumber(value decimal) bool {
	return slices.ContainsFunc(l.numbers, func(listed decimal) bool { return listed.compare(value) == 0 })
}

// Member returns what applies to the field with the given unescaped name.
func (n *Node) Member(name []byte) *Member {
	if member, ok := n.members[string(name)]; ok {
		return member
	}
	return &n.otherMember
}

// AcceptsMembers judges an object by how many distinct fields it has, and how many of them are required.
func (n *Node) AcceptsMembers(count, required int) bool {
	return required == n.required && n.memberCount.holds(count)
}

// Item returns what applies to an array's element.
func (n *Node) Item(index int) *Node {
	if index < len(n.firstItems) {
		return n.firstItems[index]
	}
	return n.otherItems
}

// AcceptsItems judges an array by its length.
func (n *Node) AcceptsItems(count int) bool { return n.itemCount.holds(count) }
