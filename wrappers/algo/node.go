package algo

import (
	"cmp"
	"encoding/binary"
	"strconv"

	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// A node is one C++ type of those that a kernel is made of: a source, a predicate, a monoid or a part of one.
// Its tree says what to compile, and its leaves have what changes from call to call. It never changes once it is made.
type node struct {
	form     form
	name     string   // of a template, or the text of a function
	children []*node  // a template's arguments
	element  *element // what it gives
	length   int      // of a source
	weight   int      // nodes in the tree
	depth    int
	bulk     int   // of the code that each use of it inlines, about in nodes
	err      error // the first mistake in the tree
	mismatch error // the first of lengths, which a preparation ignores

	view   *core.View // of a buffer
	place  word       // of a buffer without a view
	value  []byte
	params []param // of a function
}

type form uint8

const (
	templateForm form = iota
	constantForm
	typeForm
	bufferForm
	valueForm
	functionForm
)

type param struct {
	name    string
	element *element
}

const (
	maxWeight = 4096 // a tree doubles with each step that uses the last one twice
	maxDepth  = 160  // the compiler nests templates only so far
)

func failed(err error) *node { return &node{err: err} }

// template returns an instance of a template of the kernels, or with no arguments any other C++ name.
func template(name string, args ...*node) *node {
	n := &node{name: name, children: args, weight: 1}
	for _, child := range args {
		n.weight += child.weight
		n.bulk += max(child.bulk, 1)
		n.depth = max(n.depth, child.depth+1)
		n.err, n.mismatch = cmp.Or(n.err, child.err), cmp.Or(n.mismatch, child.mismatch)
	}
	if n.weight > maxWeight || n.depth > maxDepth {
		return failed(libwork.Invalid("the lazy input has too many steps; Copy a part of it to a buffer"))
	}
	return n
}

// giving makes a new node a source.
func (n *node) giving(e *element, length int) *node {
	n.element, n.length = e, length
	return n
}

var (
	position = template("Position")
	yes, no  = constant("true"), constant("false")
)

func constant(text string) *node { return &node{form: constantForm, name: text, weight: 1} }

func literal(b bool) *node {
	if b {
		return yes
	}
	return no
}

// positions returns the source of the numbers below n.
func positions(n int) *node { return template("Position").giving(elementOf[int64](), n) }

func valueOf[T any](value T) *node {
	e := elementOf[T]()
	return &node{form: valueForm, element: e, value: bytesOf(&value), weight: 1, err: e.err}
}

// picked returns the elements of from at the positions in where.
func picked(from, where *node) *node {
	return template("Picked", from, where, valueOf(from.length-1)).giving(from.element, where.length)
}

// inPieces returns a buffer of large elements as one of smaller pieces, and how many make an element. Neighbouring threads
// then move neighbouring pieces. Any other source stays as it is.
func (n *node) inPieces() (*node, int) {
	if n.form != bufferForm || n.err != nil || n.element.size <= maxStaged {
		return n, 1
	}
	pieces := *n
	pieces.element = wordOf(n.element.typ.Align())
	each := n.element.size / pieces.element.size
	pieces.length *= each
	return &pieces, each
}

// outlinedIfBulky makes a source a function of its own, if a copy of it for each of a thread's elements would take long
// to compile.
func (n *node) outlinedIfBulky() *node {
	if n.err != nil || n.element.size > maxInlined || n.bulk <= maxBulk && n.largest(anyElement) <= maxInlined {
		return n
	}
	outlined := template("Outlined", n).giving(n.element, n.length)
	outlined.bulk = 1
	return outlined
}

// largest returns the size of the largest element among the inlined parts of the tree that count.
func (n *node) largest(counts func(*node) bool) (size int) {
	if n.element != nil && counts(n) {
		size = n.element.size
	}
	if n.form != templateForm || n.name != "Outlined" {
		for _, child := range n.children {
			size = max(size, child.largest(counts))
		}
	}
	return size
}

// anyElement leaves out values, which stay among the kernel's arguments.
func anyElement(n *node) bool { return n.form != valueForm }

// widest returns the size of the largest element that a thread holds for the source. Numbers that it only computes do
// not count, as they take a register or two for a moment.
func (n *node) widest() int {
	held := n.largest(func(part *node) bool { return part.form == bufferForm || anyElement(part) && part.element.size > 8 })
	return cmp.Or(held, n.element.size)
}

// appendKey adds all that the C++ of the tree depends on.
func (n *node) appendKey(key []byte) []byte {
	key = appendText(append(key, byte(n.form)), n.name)
	if n.form != templateForm && n.form != constantForm {
		key = appendText(key, n.element.key)
	}
	key = binary.AppendUvarint(key, uint64(len(n.params)+len(n.children)))
	for _, p := range n.params {
		key = appendText(appendText(key, p.name), p.element.key)
	}
	for _, child := range n.children {
		key = child.appendKey(key)
	}
	return key
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// appendArgs adds the leaves' fields of the kernels' Args. Each starts a word.
func (n *node) appendArgs(words []word) []word {
	switch {
	case n.form == bufferForm && n.view != nil:
		return append(words, word{value: n.view.Span.Lo})
	case n.form == bufferForm:
		return append(words, n.place)
	case n.form == valueForm:
		for at := 0; at < len(n.value); at += 8 {
			var piece [8]byte
			copy(piece[:], n.value[at:])
			words = append(words, word{value: binary.NativeEndian.Uint64(piece[:])})
		}
	}
	for _, child := range n.children {
		words = child.appendArgs(words)
	}
	return words
}

func numbered(prefix string, i int) string { return prefix + strconv.Itoa(i) }
