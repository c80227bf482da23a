package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
)

// shape is how a node's value is made from those of its children.
type shape uint8

const (
	leafShape    shape = iota
	structShape        // a map of its fields
	wrapperShape       // its one child's value: a list, and the group round its element
	mapShape           // a map of its one child's pairs
	pairShape
	variantShape
)

// node is a field of a Parquet schema.
type node struct {
	name     string
	shape    shape
	kind     grid.Kind
	repeated bool
	children []*node
	leaves   []*leaf
	// The levels that an entry has if the node is present, and if it starts
	// another of the node's repeats.
	definition, repetition int
}

// schemaReader builds nodes from the footer's list, which is in depth-first order.
type schemaReader struct {
	file     *parquet.File
	elements []format.SchemaElement
	leaves   int
	former   bool
}

func readSchema(file *parquet.File, former bool) (root *node, err error) {
	defer guard(&err)
	r := schemaReader{file: file, elements: file.Metadata().Schema[1:], former: former}
	root = &node{shape: structShape}
	r.addChildren(root, &file.Metadata().Schema[0])
	return root, nil
}

func (r *schemaReader) addChildren(parent *node, e *format.SchemaElement) {
	for range e.NumChildren.V {
		child := r.node(parent)
		parent.children, parent.leaves = append(parent.children, child), append(parent.leaves, child.leaves...)
	}
}

func (r *schemaReader) node(parent *node) *node {
	e := &r.elements[0]
	r.elements = r.elements[1:]
	n := &node{name: e.Name, kind: grid.Nested, definition: parent.definition, repetition: parent.repetition}
	if e.RepetitionType.V != format.Required {
		n.definition++
	}
	n.repeated = e.RepetitionType.V == format.Repeated
	if n.repeated {
		n.repetition++
	}
	if e.NumChildren.V > 0 || !e.Type.Valid {
		n.shape = shapeOf(e, parent)
		r.addChildren(n, e)
		return n
	}
	decode, kind := decoderOf(e)
	if _, isDate := logicalType(e).(*format.DateType); isDate && r.former {
		decode = func(v parquet.Value) any { return days(v.Int32()) }
	}
	n.leaves = []*leaf{{file: r.file, index: r.leaves, decode: decode, repeated: n.repetition > 0, shallow: n.definition == 1}}
	if !n.repeated {
		n.kind = kind
	}
	r.leaves++
	return n
}

// shapeOf follows the format's rules for lists and maps, the old forms included.
func shapeOf(e *format.SchemaElement, parent *node) shape {
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	_, isVariant := e.LogicalType.Value.(*format.VariantType)
	repeated, fields := e.RepetitionType.V == format.Repeated, e.NumChildren.V
	switch {
	case isVariant:
		return variantShape
	case parent.shape == mapShape && repeated && fields > 0:
		return pairShape
	case fields != 1:
		return structShape
	case isList, isConverted(e, deprecated.List):
		return wrapperShape
	case isMap, isConverted(e, deprecated.Map), isConverted(e, deprecated.MapKeyValue):
		return mapShape
	case parent.shape == wrapperShape && repeated && e.Name != "array" && e.Name != parent.name+"_tuple":
		return wrapperShape
	}
	return structShape
}

func isConverted(e *format.SchemaElement, t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}

// read returns the node's value in a row. No list or map may be above the node.
func (n *node) read(row int) (any, error) {
	for _, l := range n.leaves {
		if err := l.seek(row); err != nil {
			return nil, err
		}
	}
	return n.assemble()
}

// assemble consumes the entries of the node's next value.
func (n *node) assemble() (any, error) {
	if len(n.leaves) == 0 {
		return nil, nil
	}
	first := n.leaves[0]
	switch {
	case first.taken >= len(first.entries):
		return nil, fmt.Errorf("%w: its fields differ in length", errDamaged)
	case first.entries[first.taken].definition < n.definition:
		for _, l := range n.leaves {
			l.taken++
		}
		return nil, nil
	case !n.repeated:
		return n.element()
	}
	var list []any
	for more := true; more; more = first.taken < len(first.entries) && first.entries[first.taken].repetition == n.repetition {
		element, err := n.element()
		if err != nil {
			return nil, err
		}
		list = append(list, element)
	}
	return list, nil
}

// element is assemble for one repeat of a node that is present.
func (n *node) element() (any, error) {
	switch n.shape {
	case leafShape:
		l := n.leaves[0]
		value := l.entries[l.taken].value
		l.taken++
		if err, refused := value.(error); refused {
			return nil, err
		}
		return value, nil
	case variantShape:
		return nil, notRead("VARIANT")
	case wrapperShape:
		return n.children[0].assemble()
	case mapShape:
		return n.pairs()
	case pairShape:
		pair := [2]any{nil, true} // a map without values is a set
		for i, child := range n.children {
			var err error
			if pair[min(i, 1)], err = child.assemble(); err != nil {
				return nil, err
			}
		}
		return pair, nil
	}
	fields := make(map[string]any, len(n.children))
	for _, child := range n.children {
		var err error
		if fields[child.name], err = child.assemble(); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (n *node) pairs() (any, error) {
	value, err := n.children[0].assemble()
	list, _ := value.([]any)
	members := make(map[string]any, len(list))
	for _, element := range list {
		if pair, ok := element.([2]any); ok {
			members[textOf(pair[0])] = pair[1]
		}
	}
	return members, err
}
