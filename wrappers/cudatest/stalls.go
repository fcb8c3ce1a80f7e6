package cudatest

// Stalls returns the symbols of the calls that have had to wait for queued work although waiting is
// not their purpose, oldest first. A call is listed from the moment that it begins to wait:
//
//   - cuMemFree (but not of pool memory), cuMemFreeHost, cuMemHostUnregister, cuArrayDestroy,
//     cuIpcCloseMemHandle, cuCtxSetLimit, loading a module or a library's module, and cuLibraryUnload
//     wait for all the earlier work of their context. Meanwhile its launches, copies, records and queries
//     wait too.
//   - cuModuleUnload waits likewise, but holds up nobody.
//   - A launch, fill or copy waits while its stream holds 1,021 others, or 62 uploads of 64 KiB from
//     pageable memory. Meanwhile the other calls that queue work on that stream or query it wait too.
//
// Event records, waits for events, and a stream's allocations and frees are not work: a call that
// waits for these alone is not listed, and holds up nobody.
//
// The calls that were held up are listed as well. A synchronize or a synchronous copy is listed only
// if it was held up.
func (f *Fake) Stalls() (symbols []string) {
	f.with(func(e *engine) { symbols = e.stalls(false) })
	return symbols
}

// TakeStalls is like [Fake.Stalls], and forgets them.
func (f *Fake) TakeStalls() (symbols []string) {
	f.with(func(e *engine) { symbols = e.stalls(true) })
	return symbols
}
