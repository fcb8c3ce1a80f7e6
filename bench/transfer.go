package main

/*
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int copy_n(uintptr_t copy, uintptr_t synchronize, int n, uint64_t to, uint64_t from, size_t size, uintptr_t stream) {
	int status = 0;
	while (n-- > 0 && !status) {
		status = ((int (*)(uint64_t, uint64_t, size_t, uintptr_t))copy)(to, from, size, stream);
		if (!status) status = ((int (*)(uintptr_t))synchronize)(stream);
	}
	return status;
}
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/wrappers/mem"
)

func init() {
	register(group{name: "transfer", needsGPU: true, run: withScene(func(s *scene) error {
		return s.compareTransfers(4<<10, 64<<10, 128<<10, 256<<10, 512<<10, 1<<20, 2<<20, 4<<20, 16<<20, 256<<20, 2560<<20)
	})})
}

// compareTransfers times copies to their end, against the driver's own from malloc. All pages have been touched.
func (s *scene) compareTransfers(sizes ...int) error {
	largest, l := sizes[len(sizes)-1], s.newLane()
	whole := keep[*mem.Buffer[byte]](s)(mem.Alloc[byte](s.context, largest))
	slice, host := bytes.Repeat([]byte{1}, largest), C.malloc(C.size_t(largest))
	defer C.free(host)
	C.memset(host, 1, C.size_t(largest))

	inC := func(symbol string, to, from uint64, size int) []loop {
		fn, synchronize := C.uintptr_t(s.symbol(symbol)), C.uintptr_t(s.symbol("cuStreamSynchronize"))
		return []loop{s.inC(func(n int) error {
			return cError(C.copy_n(fn, synchronize, C.int(n), C.uint64_t(to), C.uint64_t(from), C.size_t(size), C.uintptr_t(l.raw)))
		})}
	}
	var uploads, downloads []row
	for _, size := range sizes {
		b, err := whole.View(0, size)
		s.note(err)
		up := row{n: max(min(8<<20/size, 100), 1), rounds: max(min(4<<30/size, 41), 3), target: target{atMost: 1.1}}
		down := up
		if size == 256<<20 {
			up.target, down.target = target{atLeast: 4}, target{atLeast: 2.5}
		}
		up.name, down.name = "upload "+byteSize(size), "download "+byteSize(size)
		up.ours = repeat(func() error { return errors.Join(b.Write(s.ctx, l.stream, slice[:size]), l.stream.Wait(s.ctx)) })
		down.ours = repeat(func() error { return b.Read(s.ctx, l.stream, slice[:size]) })
		up.baseline = inC("cuMemcpyHtoDAsync_v2", uint64(b.Ptr()), uint64(uintptr(host)), size)
		down.baseline = inC("cuMemcpyDtoHAsync_v2", uint64(uintptr(host)), uint64(b.Ptr()), size)
		uploads, downloads = append(uploads, up), append(downloads, down)
	}
	return s.compare(append(uploads, downloads...)...)
}

func repeat(f func() error) loop {
	return func(n int) error {
		for range n {
			if err := f(); err != nil {
				return err
			}
		}
		return nil
	}
}

func byteSize(n int) string {
	if n < 1<<20 {
		return fmt.Sprint(n>>10, " KiB")
	}
	return fmt.Sprint(n>>20, " MiB")
}
