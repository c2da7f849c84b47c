package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var (
	anyCount = countRange{most: math.MaxInt}

	// anything is the schema true, which accepts every value and declares no field.
	anything = func() *Node {
		n := &Node{kinds: allKinds, length: anyCount, memberCount: anyCount, itemCount: anyCount}
		n.otherMember.Node, n.otherItems = n, n
		return n
	}()
	nothing = &Node{otherMember: Member{Node: anything}, otherItems: anything}

	kindsByType = map[string]Kinds{
		"null": Null, "boolean": True | False, "integer": Integer, "number": number,
		"string": String, "array": Array, "object": Object,
	}
)

// Compile turns the text of a JSON Schema into its root node. Several problems are joined.
func Compile(text string) (*Node, error) {
	doc, err := parse(text)
	if err != nil {
		return nil, err
	}
	c := compiler{document: doc, nodes: map[*jsonschema.Schema]*Node{}, supported: map[*jsonschema.Schema]bool{}}
	root := c.node(doc.root)
	if err := errors.Join(c.problems...); err != nil {
		return nil, err
	}
	return root, nil
}

type compiler struct {
	document  *document
	nodes     map[*jsonschema.Schema]*Node
	supported map[*jsonschema.Schema]bool
	problems  []error
}

func (c *compiler) node(s *jsonschema.Schema) *Node {
	if s == nil {
		return anything
	}
	target, ok := c.resolve(s)
	if !ok {
		return nothing
	}
	if target.Bool != nil {
		return booleanSchema(*target.Bool)
	}
	if n, ok := c.nodes[target]; ok {
		return n
	}
	// The node is known before its children are compiled, since they may refer back to it.
	n := &Node{}
	c.nodes[target] = n
	compileKinds(n, target)
	c.compileString(n, target)
	compileNumber(n, target)
	c.compileObject(n, target)
	c.compileArray(n, target)
	return n
}

// resolve follows $ref to the schema that has the constraints, checking each schema on the way once.
func (c *compiler) resolve(s *jsonschema.Schema) (*jsonschema.Schema, bool) {
	for followed := 0; followed <= MaxSubschemas; followed++ {
		if !c.isSupported(s) {
			return nil, false
		}
		if s.Ref == nil {
			return s, true
		}
		s = s.Ref
	}
	c.supported[s] = false
	c.problems = append(c.problems, fmt.Errorf("the $ref at %s leads back to itself without describing a value", locationOf(s)))
	return nil, false
}

func (c *compiler) isSupported(s *jsonschema.Schema) bool {
	if supported, checked := c.supported[s]; checked {
		return supported
	}
	keywords, err := c.document.keywordsOf(s)
	if err == nil {
		err = checkKeywords(s, keywords)
	}
	c.problems = append(c.problems, err)
	c.supported[s] = err == nil
	return err == nil
}

func booleanSchema(accepts bool) *Node {
	if accepts {
		return anything
	}
	return nothing
}

// nodeOrBoolean compiles a keyword that the library holds as nil, a bool or a schema.
func (c *compiler) nodeOrBoolean(value any) *Node {
	switch value := value.(type) {
	case *jsonschema.Schema:
		return c.node(value)
	case bool:
		return booleanSchema(value)
	default:
		return anything
	}
}

func compileKinds(n *Node, s *jsonschema.Schema) {
	n.kinds = allKinds
	if s.Types != nil {
		n.kinds = 0
		for _, name := range s.Types.ToStrings() {
			n.kinds |= kindsByType[name]
		}
	}
	if s.Enum != nil {
		n.limitTo(s.Enum.Values)
	}
	if s.Const != nil {
		n.limitTo([]any{*s.Const})
	}
}

// limitTo narrows the node to those of the values that it lists already, or to all of them if it lists none.
func (n *Node) limitTo(values []any) {
	var kinds Kinds
	listed := &listedValues{strings: map[string]bool{}}
	for _, value := range values {
		switch value := value.(type) {
		case nil:
			kinds |= Null
		case bool:
			if value {
				kinds |= True
			} else {
				kinds |= False
			}
		case string:
			kinds |= String
			listed.strings[value] = n.listed == nil || n.listed.strings[value]
		case json.Number:
			kinds |= number
			if d := decimalOf(value); n.listed == nil || n.listed.hasNumber(d) {
				listed.numbers = append(listed.numbers, d)
			}
		}
	}
	n.kinds &= kinds
	n.listed = listed
}

func (c *compiler) compileString(n *Node, s *jsonschema.Schema) {
	n.length = rangeOf(s.MinLength, s.MaxLength)
	n.format = s.Format
	if s.Pattern != nil {
		var err error
		n.pattern, err = regexp.Compile(s.Pattern.String())
		c.problems = append(c.problems, err)
	}
}

func compileNumber(n *Node, s *jsonschema.Schema) {
	add := func(limit *big.Rat, side int, exclusive bool) {
		if limit != nil {
			n.bounds = append(n.bounds, bound{limit: decimalOfRat(limit), side: side, exclusive: exclusive})
		}
	}
	add(s.Minimum, 1, false)
	add(s.ExclusiveMinimum, 1, true)
	add(s.Maximum, -1, false)
	add(s.ExclusiveMaximum, -1, true)
	if s.MultipleOf != nil {
		n.divisor = new(decimalOfRat(s.MultipleOf))
	}
}

// decimalOfRat is exact, because the library made the fraction from a decimal.
func decimalOfRat(r *big.Rat) decimal {
	places, _ := r.FloatPrec()
	return parseDecimal([]byte(r.FloatString(places)), nil)
}

func (c *compiler) compileObject(n *Node, s *jsonschema.Schema) {
	n.memberCount = rangeOf(s.MinProperties, s.MaxProperties)
	n.otherMember.Node = c.nodeOrBoolean(s.AdditionalProperties)
	n.members = map[string]*Member{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		n.members[name] = &Member{Node: c.node(s.Properties[name]), Declared: true}
	}
	for _, name := range s.Required {
		if n.members[name] == nil {
			n.members[name] = &Member{Node: n.otherMember.Node}
		}
		n.members[name].Required = true
	}
	// The metaschema has refused repeated names.
	n.required = len(s.Required)
}

func (c *compiler) compileArray(n *Node, s *jsonschema.Schema) {
	n.itemCount = rangeOf(s.MinItems, s.MaxItems)
	first := s.PrefixItems
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		n.otherItems = c.node(items)
	case []*jsonschema.Schema:
		first, n.otherItems = items, c.nodeOrBoolean(s.AdditionalItems)
	default:
		n.otherItems = c.node(s.Items2020)
	}
	for _, item := range first {
		n.firstItems = append(n.firstItems, c.node(item))
	}
}

func rangeOf(least, most *int) countRange {
	r := anyCount
	if least != nil {
		r.least = *least
	}
	if most != nil {
		r.most = *most
	}
	return r
}
