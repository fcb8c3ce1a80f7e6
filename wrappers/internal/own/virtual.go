package own

import (
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
)

// counting is held only around one driver call, inside a section.
var counting sync.Mutex

// Count makes a call that changes how many handles or mappings a physical allocation has. They take turns, since a 13.0
// driver can corrupt its heap when one thread unmaps an allocation as another releases it.
func Count(call func() error) error {
	counting.Lock()
	defer counting.Unlock()
	return call()
}

// Release is cuMemRelease through Count.
func Release(raw cu.MemGenericAllocationHandle) error {
	return Count(func() error { return cu.MemRelease(raw) })
}
