package algo

import (
	"cmp"
	"slices"

	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// Op is a way to combine elements, for [Reduce], [Scan] and [ReduceByKey].
type Op[T any] struct{ node *node }

// maxOperandSize bounds the elements of an Operator, of which a thread has several at once.
const maxOperandSize = 256

// Add sums, from 0. Integers wrap. Halves are summed in float32, and rounded once.
func Add[T Number]() Op[T] { return Op[T]{elementOf[T]().sum} }

// Minimum takes the lesser, as Go's min does: a NaN beats everything, and -0 is less than +0.
// It starts from the type's greatest value, or +Inf.
func Minimum[T Number]() Op[T] { return Op[T]{elementOf[T]().least} }

// Maximum takes the greater, as Go's max does. It starts from the type's least value, or -Inf.
func Maximum[T Number]() Op[T] { return Op[T]{elementOf[T]().greatest} }

func builtIn(name string, e *element, more ...*node) *node {
	return template(name, append([]*node{&e.node}, more...)...)
}

// Operator combines by a CUDA C++ expression of a, the earlier operand, and b, the later one. See [Map] for how it is
// written. It must be associative, as the GPU groups the elements in its own way. It need not commute.
//
// A result is start, combined with the elements in turn. So start counts once, and need not be an identity.
// For halves, make it with [mem.NewFloat16] or [mem.NewBFloat16]: Go takes a constant for their bits.
func Operator[T any](expression string, start T, args ...Arg) Op[T] {
	e := elementOf[T]()
	if e.size > maxOperandSize {
		err := libwork.Invalid("the type %v has %d bytes, and the limit for an operator is %d",
			e.typ, e.size, maxOperandSize)
		return Op[T]{failed(cmp.Or(e.err, err))}
	}
	if i := slices.IndexFunc(args, Arg.isZip); i >= 0 {
		err := libwork.Invalid("the argument %q is a Zip, but an operator's operands have no position", args[i].name)
		return Op[T]{failed(err)}
	}
	f := newFunction(expression, e.wide(), []param{{"a", e}, {"b", e}}, args)
	bound := template("Bound", appendInputs([]*node{f}, args)...)
	return Op[T]{template("Custom", &e.node, bound, valueOf(start)).giving(e.wide(), 0)}
}

func (op Op[T]) monoid() *node {
	if op.node == nil {
		return failed(libwork.Invalid("the Op is the zero value; use Add, Minimum, Maximum or Operator"))
	}
	return op.node
}

// accBytes bounds the size of a monoid's Acc.
func accBytes(monoid *node) int {
	switch monoid.name {
	case "Custom":
		return roundUp(monoid.element.size, 8) + 8
	case "ExtremeAt":
		return 16
	}
	return 8
}
