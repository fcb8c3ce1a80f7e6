package algo

import (
	"fmt"

	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A target is where an algorithm writes.
type target struct {
	word
	element *element
	length  int
	name    string
	view    *core.View // nil unless it is the user's
}

// source returns the elements of a temporary target.
func (t target) source() *node {
	return &node{form: bufferForm, element: t.element, length: t.length, place: t.word, weight: 1}
}

// sameLength refuses two lengths that differ.
func (c *call) sameLength(a string, lengthOfA int, b string, lengthOfB int) {
	if lengthOfA != lengthOfB {
		c.refuse(libwork.Invalid("%s has %d elements, and %s %d", a, lengthOfA, b, lengthOfB))
	}
}

// single refuses a target that is not one element.
func (c *call) single(t target) target {
	if t.length != 1 {
		c.refuse(libwork.Invalid("%s has %d elements, and must have 1", t.name, t.length))
	}
	return t
}

// fits refuses a target whose type cannot hold a position.
func (c *call) fits(t target, position int) {
	if !t.element.holds(position) {
		c.refuse(libwork.Invalid("%s is of %v, which cannot hold the position %d", t.name, t.element.typ, position))
	}
}

// output names a buffer that the call writes. All of them come before the first input.
func output[T any](c *call, name string, b *mem.Buffer[T]) target {
	return c.untypedOutput(name, core.ViewOf(b), elementOf[T](), b.Len())
}

func (c *call) untypedOutput(name string, v *core.View, e *element, length int) target {
	t := target{element: e, length: length, name: name, view: v}
	c.fail(t.element.err)
	if !c.checking() {
		return t
	}
	if err := c.work.Use(t.view, core.Write); err != nil {
		c.fail(fmt.Errorf("%s: %w", name, err))
		return t
	}
	for _, other := range c.outputs {
		if overlap(t.view, other.view) {
			c.fail(libwork.Invalid("%s overlaps %s", name, other.name))
		}
	}
	t.value = t.view.Span.Lo
	c.outputs = append(c.outputs, t)
	return t
}

// answer returns the target of a value that the call waits for.
func answer[T any](c *call, result *T) target {
	c.waits, c.result = true, bytesOf(result)
	return target{word: word{base: inSlot}, element: elementOf[T](), length: 1}
}

// input names all the buffers that a node reads.
func (c *call) input(name string, n *node) *node {
	c.fail(n.err)
	c.refuse(n.mismatch)
	if c.checking() {
		c.read(name, n)
	}
	return n
}

func (c *call) read(name string, n *node) {
	for _, child := range n.children {
		c.read(name, child)
	}
	if n.form != bufferForm || c.err != nil {
		return
	}
	if err := c.work.Use(n.view, core.Read); err != nil {
		c.fail(fmt.Errorf("%s: %w", name, err))
		return
	}
	for _, out := range c.outputs {
		switch {
		case !overlap(n.view, out.view):
		case !c.mayAlias:
			c.fail(libwork.Invalid("%s overlaps %s", out.name, name))
		case n.view.Span.Lo != out.value || n.element.size != out.element.size:
			c.fail(libwork.Invalid("%s overlaps %s without being the same elements", out.name, name))
		default:
			c.aliased = true
		}
	}
}

func overlap(a, b *core.View) bool { return max(a.Span.Lo, b.Span.Lo) < min(a.Span.Hi, b.Span.Hi) }
