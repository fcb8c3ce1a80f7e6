// Package cuda opens GPUs and orders work on them: devices, contexts, streams and events.
//
//	gpu, err := cuda.Open(0) // the primary context of device 0
//	defer gpu.Close()
//	s, err := gpu.NewStream()
//	defer s.Close()
//	err = s.Wait(ctx)
//
// [Context.Run] lends a stream for one piece of work, such as a request, and waits for it.
//
// Any goroutine may call anything. There is no current device or context: each object knows its own, and a call
// leaves the thread as it found it.
//
// Calls on one buffer take effect in the order in which they were made, on any streams. A call with a context keeps its
// deadline, whatever other goroutines do.
//
// Close frees after the queued work, in any order and any number of times. Children keep their parents alive, and use after Close is
// [ErrClosed]. The garbage collector frees nothing; owner.TrackLeaks finds what was forgotten.
//
// To call a library that the wrappers do not cover, see [Stream.Do], [Local] and [BorrowContext].
//
// Only those who write a wrapper of their own need [Usage], [Work], [Binding], [Bind], [Wrap], [Refusal],
// [Context.Call] and [Stream.Enqueue].
package cuda
