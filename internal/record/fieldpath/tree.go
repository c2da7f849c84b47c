package fieldpath

import (
	"fmt"
	"slices"
)

// maxTreeSize bounds the tree, which can grow exponentially when paths mix indexes with [*].
const maxTreeSize = 1 << 16

// Shape is what a tree expects the value at its position to be.
type Shape int

// The shapes.
const (
	Target Shape = iota
	Object
	Array
)

// Tree holds the paths that pass through one position in a value. A nil Tree has none.
type Tree struct {
	Shape Shape
	// Path is the number of the path that ends at a Target.
	Path int

	fields   map[string]*Tree
	elements map[int]*Tree
	others   *Tree
}

// Field returns the tree for an object's field.
func (t *Tree) Field(name []byte) *Tree {
	if t == nil {
		return nil
	}
	return t.fields[string(name)]
}

// Element returns the tree for an array's element.
func (t *Tree) Element(index int) *Tree {
	if t == nil {
		return nil
	}
	if element, ok := t.elements[index]; ok {
		return element
	}
	return t.others
}

// Merge builds the tree of paths, of which no two may conflict.
func Merge(paths []Path) (*Tree, error) {
	all := make([]int, len(paths))
	for i := range all {
		all[i] = i
	}
	m := merger{paths: paths}
	tree := m.merge(all, 0)
	if m.size > maxTreeSize {
		return nil, fmt.Errorf("the paths cover more than %d distinct positions; use [*] in place of single indexes", maxTreeSize)
	}
	return tree, nil
}

type merger struct {
	paths []Path
	size  int
}

// merge builds the tree of the numbered paths, which agree on their first depth steps.
func (m *merger) merge(numbers []int, depth int) *Tree {
	if len(numbers) == 0 {
		return nil
	}
	if m.size++; m.size > maxTreeSize {
		return nil
	}
	first := m.paths[numbers[0]]
	if len(first) == depth {
		return &Tree{Shape: Target, Path: numbers[0]}
	}

	byStep := map[Step][]int{}
	for _, number := range numbers {
		step := m.paths[number][depth]
		byStep[step] = append(byStep[step], number)
	}
	tree := &Tree{Shape: Array, fields: map[string]*Tree{}, elements: map[int]*Tree{}}
	for step, group := range byStep {
		switch step.Kind {
		case Field:
			tree.Shape = Object
			tree.fields[step.Name] = m.merge(group, depth+1)
		case Element:
			tree.elements[step.Index] = m.merge(slices.Concat(group, byStep[Step{Kind: EveryElement}]), depth+1)
		case EveryElement:
			tree.others = m.merge(group, depth+1)
		}
	}
	return tree
}
