package main

/*
#include <stdint.h>
#include <stddef.h>

static int allocate_n(uintptr_t allocate, uintptr_t release, int n, uintptr_t pool, uintptr_t stream) {
	int status = 0;
	for (uint64_t address; n-- > 0 && !status;) {
		status = ((int (*)(uint64_t *, size_t, uintptr_t, uintptr_t))allocate)(&address, 4096, pool, stream);
		if (!status) status = ((int (*)(uint64_t, uintptr_t))release)(address, stream);
	}
	return status;
}
*/
import "C"

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func init() { register(group{name: "pool", needsGPU: true, run: withScene(comparePool)}) }

func comparePool(s *scene) error {
	l, opts := s.newLane(), mem.PoolOptions{ReleaseThreshold: 64 << 20}
	pool := keep[*mem.Pool](s)(mem.NewPool(s.context.Device(), opts))
	var raw C.uintptr_t
	s.note(keep[*mem.Pool](s)(mem.NewPool(s.context.Device(), opts)).Raw(func(p cu.MemoryPool) error { raw = C.uintptr_t(p); return nil }))
	allocate, release := C.uintptr_t(s.symbol("cuMemAllocFromPoolAsync")), C.uintptr_t(s.symbol("cuMemFreeAsync"))
	ours := repeat(func() error {
		b, err := mem.AllocFrom[float32](l.stream, pool, 1024)
		if err != nil {
			return err
		}
		return b.Close()
	})
	fromC := s.inC(func(n int) error { return cError(C.allocate_n(allocate, release, C.int(n), raw, C.uintptr_t(l.raw))) })
	return s.compare(row{name: "pool allocate and free", ours: ours, baseline: []loop{fromC}, target: target{atMost: 0.8}, n: 2000})
}
