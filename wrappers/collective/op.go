package collective

import (
	"reflect"

	"github.com/cudagen/cudagen/bindings/nccl"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Op describes one operation, and does nothing until it is given to [Comm.Queue], which also checks it.
// It may be queued any number of times. Ranks that disagree on it get [ErrMismatch].
type Op struct {
	verb      verb
	dst, src  *core.View
	element   reflect.Type
	width     int // of an element, in bytes
	number    nccl.DataType
	reduction Reduction
	rank      int // the root or the peer
}

type verb string

const (
	allReduce     verb = "an all-reduce"
	broadcast     verb = "a broadcast"
	reduce        verb = "a reduce"
	allGather     verb = "an all-gather"
	reduceScatter verb = "a reduce-scatter"
	send          verb = "a send"
	receive       verb = "a receive"
)

// AllReduce combines the src of all ranks, element by element, into the dst of each. They have the same length, and may
// be the same buffer.
func AllReduce[T Number](dst, src *mem.Buffer[T], r Reduction) Op {
	return reducing(allReduce, dst, src, r, 0)
}

// Reduce is [AllReduce] into the dst of one rank, the root. The other ranks do not use dst, which may be nil there.
func Reduce[T Number](dst, src *mem.Buffer[T], r Reduction, root int) Op {
	return reducing(reduce, dst, src, r, root)
}

// ReduceScatter is [AllReduce] with the result cut into equal parts, one for each rank in their order. So src is
// [Comm.Size] times as long as dst, which may be this rank's part of src.
func ReduceScatter[T Number](dst, src *mem.Buffer[T], r Reduction) Op {
	return reducing(reduceScatter, dst, src, r, 0)
}

// Broadcast copies the b of one rank, the root, into the b of every other.
func Broadcast[T any](b *mem.Buffer[T], root int) Op { return moving(broadcast, b, b, root) }

// AllGather puts the src of all ranks, in their order, into the dst of each. So dst is [Comm.Size] times as long as
// src, which may be this rank's part of dst.
func AllGather[T any](dst, src *mem.Buffer[T]) Op { return moving(allGather, dst, src, 0) }

// Send gives src to the next [Receive] that a peer has for this rank. Until the peer has queued that, the send may hold
// up the communicator's later operations, so ranks that send to each other put the send and the receive in one group.
func Send[T any](src *mem.Buffer[T], to int) Op { return moving(send, nil, src, to) }

// Receive fills dst from the next [Send] that a peer has for this rank, which must have the same length and type.
func Receive[T any](dst *mem.Buffer[T], from int) Op { return moving(receive, dst, nil, from) }

// moving describes an operation on bytes, which serves any type.
func moving[T any](v verb, dst, src *mem.Buffer[T], rank int) Op {
	return Op{
		verb: v, dst: core.ViewOf(dst), src: core.ViewOf(src), rank: rank,
		element: reflect.TypeFor[T](), width: widthOf[T](), number: nccl.Uint8,
	}
}

func reducing[T Number](v verb, dst, src *mem.Buffer[T], r Reduction, rank int) Op {
	o := moving(v, dst, src, rank)
	o.number, o.reduction = numberOf[T](), r
	return o
}

func nameOf(ops []Op) string {
	if len(ops) == 1 && ops[0].verb != "" {
		return string(ops[0].verb)
	}
	return "a group"
}
