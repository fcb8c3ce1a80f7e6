// Package algo has parallel algorithms on buffers: sums, scans, selections, sorts and their kin.
//
//	err = algo.Sort(s, prices, prices, algo.Ascending)
//	total, err := algo.Sum(ctx, s, prices)
//	n, err := algo.Select(ctx, s, cheap, prices, algo.Where("x < limit", algo.With("limit", float32(9.5))))
//	norm, err := algo.Sum(ctx, s, algo.Map[float32](prices, "x * x"))
//
// An input is a [Source]: a buffer, or a [Lazy] such as the result of [Map], which the kernel that reads it computes.
//
// A function without a context queues its work on the stream and returns, and can be captured in a graph. One with a
// context also waits for its result. Both are ordered by their buffers, and find their own temporary memory.
//
// The kernels are compiled with NVRTC when they are first used, and are kept in the cache of package jit. [Prepare]
// does that ahead of time. They need a GPU of compute capability 7.0 or later.
package algo
