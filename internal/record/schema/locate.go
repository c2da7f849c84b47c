package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"sluice.local/terraform-provider-sluice/internal/record/fieldpath"
)

// Locate returns the nodes that describe the values at path: several where [*] crosses a tuple.
func (n *Node) Locate(path fieldpath.Path) ([]*Node, error) {
	nodes := []*Node{n}
	for depth, step := range path {
		var next []*Node
		for _, parent := range nodes {
			for _, child := range parent.children(step) {
				if child.kinds != 0 && !slices.Contains(next, child) {
					next = append(next, child)
				}
			}
		}
		if len(next) == 0 {
			return nil, fmt.Errorf("%s is not in the schema: %s", path, nodes[0].explainMissing(path, depth))
		}
		nodes = next
	}
	return nodes, nil
}

func (n *Node) children(step fieldpath.Step) []*Node {
	switch {
	case step.Kind == fieldpath.Field:
		if member := n.Member([]byte(step.Name)); member.Declared && n.Allows(Object) {
			return []*Node{member.Node}
		}
		return nil
	case !n.isArray():
		return nil
	case step.Kind == fieldpath.EveryElement:
		return append(slices.Clone(n.firstItems), n.otherItems)
	case step.Index < n.itemCount.most:
		return []*Node{n.Item(step.Index)}
	default:
		return nil
	}
}

// isArray is false for a schema that lists properties and merely omits "type": "object".
func (n *Node) isArray() bool {
	describesItems := n.otherItems != anything || len(n.firstItems) > 0
	return n.Allows(Array) && (describesItems || len(n.members) == 0)
}

// explainMissing says why path's step at depth leads nowhere from n.
func (n *Node) explainMissing(path fieldpath.Path, depth int) string {
	parent, step := path[:depth], path[depth]
	if step.Kind != fieldpath.Field {
		if n.isArray() {
			return fmt.Sprintf("%s can have no such element", parent)
		}
		return fmt.Sprintf("%s is not an array", parent)
	}
	if name, ok := n.nearestField(step.Name); ok {
		suggestion := slices.Clone(path)
		suggestion[depth].Name = name
		return fmt.Sprintf("did you mean %s?", suggestion)
	}
	switch {
	case n.Allows(Object):
		return fmt.Sprintf("%s declares no such field; add it to the schema's properties", parent)
	case n.Allows(Array):
		suggestion := slices.Insert(slices.Clone(path), depth, fieldpath.Step{Kind: fieldpath.EveryElement})
		return fmt.Sprintf("%s is an array; did you mean %s?", parent, suggestion)
	default:
		return fmt.Sprintf("%s is not an object", parent)
	}
}

func (n *Node) nearestField(name string) (nearest string, found bool) {
	var least int
	for _, candidate := range slices.Sorted(maps.Keys(n.members)) {
		if candidate == name || !n.members[candidate].Declared {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if !found || distance < least {
			nearest, least, found = candidate, distance, true
		}
	}
	return nearest, found
}
