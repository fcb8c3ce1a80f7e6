// Package mem holds typed memory that a GPU can use.
//
//	a, err := mem.Upload(s, []float32{1, 2, 3})
//	defer a.Close()
//	b, err := mem.Alloc[float32](gpu, a.Len())
//	err = b.CopyAsync(s, a)
//	values, err := b.Download(ctx, s)
//
// The GPU never keeps a Go slice: a transfer is done with it when the call returns. For transfers that go on in the
// background, copy between a device buffer and one from [AllocPinned].
//
// Calls on one buffer take effect in the order in which they were made, on any streams. A method that takes a stream is
// also in that stream's order. One that takes only a context.Context returns when it is done.
package mem
