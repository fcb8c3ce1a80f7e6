package core

import (
	"cmp"
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// An Object is something that queued work uses, and that must outlast that work.
type Object struct {
	context *Context
	parent  *Object // is freed after this one
	home    *Timeline
	absent  atomic.Bool // it exists only inside a graph
	address cu.Deviceptr
	// Borrowed says that its owner takes it back as soon as Close returns. It is set before the object is shared.
	Borrowed bool

	history   history
	opens     []*Open
	children  int       // whose frees have yet to happen
	published bool      // it is in the directory
	withdrawn bool      // it is closed
	inline    [1]record // the history of most objects

	alarm  *alarm  // if it is one
	spoils []spoil // of work with an alarm that wrote it
}

// Init ties o to a context. parent may be nil.
func (o *Object) Init(c *Context, parent *Object) {
	o.context, o.parent, o.history = c, parent, o.inline[:0]
}

// Context returns the object's context.
func (o *Object) Context() *Context { return o.context }

// SetAbsent says whether the object exists only inside a graph, so that other work cannot use it.
func (o *Object) SetAbsent(absent bool) { o.absent.Store(absent) }

// Absent returns what SetAbsent has set.
func (o *Object) Absent() bool { return o.absent.Load() }

// Wait waits for all the work on the object.
func (o *Object) Wait(ctx context.Context) error {
	mu.Lock()
	defer mu.Unlock()
	vigil := o.context.Vigil()
	notices := o.noticesOn(&Everything, nil)
	if err := vigil.confirm(ctx, o.wait(ctx)); err != nil {
		return err
	}
	return notices.tell()
}

func (o *Object) wait(ctx context.Context) error {
	err := waitAll(ctx, o.openPoints(o.history.all(nil), Use{&View{Object: o, Span: Everything}, Write}, nil))
	return cmp.Or(err, o.context.fault)
}

// A Place is a kind of memory.
type Place uint8

// The places.
const (
	OnDevice Place = iota
	Pinned
	Managed
)

// A View leads from a handle to its part of an object. It does not change once it is shared, but for its Close.
type View struct {
	Object *Object    // nil for a plain value
	Ref    *owner.Ref // must be open for new work
	Span   Span
	Value  uint64  // what a kernel receives, such as an address
	Bytes  *[]byte // in place of Value
	Host   *byte   // the memory for the CPU, or nil
	Whole  *View   // the allocation or variable that it is a part of

	Place     Place
	Reach     Reach
	Owner     bool // Close closes Ref
	ReadOnly  bool
	Unordered bool

	state atomic.Uint32

	Kernel *Label // in a graph's use of a module: which of its kernels runs
}

// The bits of View.state.
const (
	bound = 1 << iota
	detached
	published
)

// A Binding makes the type that embeds it an [Operand]. The zero Binding is closed.
type Binding struct{ view View }

func (b *Binding) binding() *View { return &b.view }

// An Operand is something that work can use.
type Operand interface{ binding() *View }

// ViewOf returns an operand's view, or nil for a nil operand.
func ViewOf(o Operand) *View {
	// The interface's second word is the pointer. Reflection is too slow for a launch.
	if (*[2]unsafe.Pointer)(unsafe.Pointer(&o))[1] == nil {
		return nil
	}
	return o.binding()
}

// Bind makes v the whole of an object that ref keeps alive. With a nil object, v is only a value.
func (v *View) Bind(object *Object, ref *owner.Ref, value uint64) {
	v.Object, v.Ref, v.Value, v.Span, v.Whole = object, ref, value, Everything, v
	v.state.Store(bound)
}

// BindMemory is Bind for a range of addresses. host is the same for the CPU, or nil.
func (v *View) BindMemory(object *Object, ref *owner.Ref, address cu.Deviceptr, size int, host []byte) {
	v.Bind(object, ref, uint64(address))
	v.Span, v.Host = Span{Lo: v.Value, Hi: v.Value + uint64(size)}, unsafe.SliceData(host)
	if v.Owner {
		object.address = address
	}
}

// BindPart makes v a view of the bytes from lo up to hi of another. It is closed if that is.
func (v *View) BindPart(of *View, lo, hi int) {
	v.Object, v.Ref, v.Whole, v.Place, v.Reach = of.Object, of.Ref, of.Whole, of.Place, of.Reach
	v.ReadOnly, v.Unordered = of.ReadOnly, of.Unordered
	v.Value = of.Value + uint64(lo)
	v.Span = Span{Lo: of.Span.Lo + uint64(lo), Hi: of.Span.Lo + uint64(hi)}
	if of.Host != nil && lo < hi {
		v.Host = (*byte)(unsafe.Add(unsafe.Pointer(of.Host), lo))
	}
	v.state.Store(of.state.Load() &^ published)
}

// Address returns the start of a view of memory.
func (v *View) Address() cu.Deviceptr { return cu.Deviceptr(v.Span.Lo) }

// Size returns the bytes of a view of memory.
func (v *View) Size() int { return int(v.Span.Hi - v.Span.Lo) }

// HostBytes returns the memory for the CPU, or nil.
func (v *View) HostBytes() []byte {
	if v.Host == nil {
		return nil
	}
	return unsafe.Slice(v.Host, v.Size())
}

// Check fails if the view is nil or closed.
func (v *View) Check() error {
	switch {
	case v == nil:
		return owner.Nil("buffer")
	case v.state.Load()&(bound|detached) != bound:
		return errDetached
	case v.Ref == nil:
		return nil
	}
	return v.Ref.Err()
}

// Hold keeps the object alive until Release.
func (v *View) Hold() error {
	if err := v.Check(); err != nil || v.Ref == nil {
		return err
	}
	return v.Ref.Hold()
}

// Release ends a Hold.
func (v *View) Release() {
	if v.Ref != nil {
		v.Ref.Release()
	}
}

// Close closes the object if the view owns it, and otherwise only the view.
func (v *View) Close() error {
	switch {
	case v == nil:
		return nil
	case v.Owner:
		return v.Ref.Close()
	}
	v.state.Or(detached)
	return nil
}

// Wait waits for the work on the view's part of its object.
func (v *View) Wait(ctx context.Context) error {
	return v.waitFor(ctx, Write, true, func(r *record) bool { return r.span.overlaps(&v.Span) })
}

// WaitTo waits for the work that a use in that mode comes after, and for stream values too unless the view is unordered.
func (v *View) WaitTo(ctx context.Context, mode Mode) error {
	if v != nil && v.Unordered {
		mode = Unordered
	}
	return v.waitFor(ctx, mode, mode == Read, func(r *record) bool {
		return (mode.follows(r.mode) || r.mode == Unordered && mode != Unordered) && r.span.overlaps(&v.Span)
	})
}

// waitFor also returns what an alarm said of the contents, if the caller reads them.
func (v *View) waitFor(ctx context.Context, mode Mode, reads bool, keep func(r *record) bool) error {
	if err := v.Check(); err != nil || v.Object == nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	o := v.Object
	vigil, notices := o.context.Vigil(), o.noticesOn(&v.Span, nil)
	err := waitAll(ctx, o.openPoints(o.history.points(nil, keep), Use{v, mode}, nil))
	if err := vigil.confirm(ctx, cmp.Or(err, o.context.fault)); err != nil || !reads {
		return err
	}
	return notices.tell()
}
