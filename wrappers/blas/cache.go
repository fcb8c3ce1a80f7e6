package blas

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// A cache is what one context keeps between calls.
type cache struct {
	workspaces workspaces
	*handles
	loaded atomic.Pointer[planKey] // of the last plan that has run
}

// mayLoad reports whether a call may be the first to need one of a library's kernels. Loading that stalls the driver.
func (k *cache) mayLoad(key *planKey) bool {
	loaded := k.loaded.Load()
	return loaded == nil || *loaded != *key
}

var caches = cuda.Local[*cache]{New: newCache, Free: freeCache}

func newCache(c *cuda.Context) (*cache, error) {
	size, err := workspaceSize(c.Device())
	d := core.Reveal(c).Core.Domain
	shared := d.Shared(handlesKey{}, &handles{domain: d})
	return &cache{workspaces: workspaces{size: size}, handles: shared.(*handles)}, err
}

func freeCache(c *cuda.Context, k *cache) error { return k.workspaces.free(c) }

// handles serve every Open of a device, and end with the last, because destroying one synchronizes the device.
// Each is made, used and closed with the context current. None is a child of it, and so none is in a report of leaks.
type handles struct {
	domain   *core.Domain
	basics   pool[*basic]
	planners pool[*planner]
	solvers  solvers
}

type handlesKey struct{}

func (h *handles) Close() error {
	return libwork.WhileCurrent(h.domain, func() error {
		return errors.Join(h.solvers.close(), h.planners.close(), h.basics.close())
	})
}

// A pool has the handles of one library that no call is using.
//
// A handle has settings, so one call has it at a time. It is taken only by a goroutine that has been let into the
// driver, and is put back before that leaves. So a pool has no more handles than the driver has had threads at once,
// and nobody waits for one. The work that cuBLAS and cuBLASLt queue uses our workspaces and not their handle, so
// that may go on to any stream. For cuSOLVER, see [solvers].
type pool[H io.Closer] struct {
	mu   sync.Mutex
	idle []H
}

// take runs with the context current.
func (p *pool[H]) take(create func() (H, error)) (H, error) {
	p.mu.Lock()
	last := len(p.idle) - 1
	if last < 0 {
		p.mu.Unlock()
		return despiteCaptures(create)
	}
	h := p.idle[last]
	p.idle = p.idle[:last]
	p.mu.Unlock()
	return h, nil
}

func (p *pool[H]) put(h H) {
	p.mu.Lock()
	p.idle = append(p.idle, h)
	p.mu.Unlock()
}

// close comes after the last call.
func (p *pool[H]) close() (err error) {
	for _, h := range p.idle {
		err = errors.Join(err, h.Close())
	}
	return err
}

// despiteCaptures lets create allocate, which would otherwise spoil a capture that another library has begun in a
// strict mode. The thread is locked.
func despiteCaptures[H any](create func() (H, error)) (H, error) {
	mode := cu.StreamCaptureModeRelaxed
	if cu.ThreadExchangeStreamCaptureMode(&mode) == nil {
		defer cu.ThreadExchangeStreamCaptureMode(&mode) //nolint:errcheck // it has just worked
	}
	return create()
}
