package mem

import (
	"cmp"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// CacheUse says how long the L2 cache keeps a line.
type CacheUse int

// The uses. The zero value leaves the choice to [CachePolicy].
const (
	CacheNormal     CacheUse = iota + 1
	CacheStreaming           // it is evicted first
	CachePersisting          // it stays in the part of the cache that cuda.LimitPersistingL2CacheSize sets aside
)

var cacheProperties = [...]cu.AccessProperty{
	CacheNormal: cu.AccessPropertyNormal, CacheStreaming: cu.AccessPropertyStreaming, CachePersisting: cu.AccessPropertyPersisting,
}

// CachePolicy says how the L2 cache treats a buffer. The zero value makes all of it persist.
type CachePolicy struct {
	// HitRatio is the share of the buffer that gets Hit, up to 1, which is the default.
	// Lower it for a buffer that is larger than the part of the cache that is set aside.
	HitRatio float32
	Hit      CacheUse // the default is CachePersisting
	Miss     CacheUse // for the rest; the default is CacheStreaming, and it cannot be CachePersisting
}

// SetCacheWindow applies a policy to the buffer in the kernels that are launched on s from now on. It is only a hint, and
// does not keep the buffer alive. A stream has one window: this replaces the last, and an empty buffer removes it.
func (b *Buffer[T]) SetCacheWindow(s *cuda.Stream, policy CachePolicy) error {
	return setCacheWindow(s, b.view(), policy)
}

func setCacheWindow(s *cuda.Stream, v *core.View, policy CachePolicy) error {
	use := core.Use{View: v, Mode: core.Unordered}
	return enqueue(s, "set the cache window", core.Instant, use, func(q memop.Queue) error {
		window, err := policy.window(s.Context().Device(), blockOf(v))
		if err != nil {
			return err
		}
		var value cu.LaunchAttributeValue
		*value.AccessPolicyWindow() = window
		return q.In.StreamSetAttribute(q.Stream, cu.LaunchAttributeAccessPolicyWindow, &value)
	})
}

// ClearCacheWindow removes the stream's window. Lines that persist go on doing so until [cuda.Context.ResetPersistingCache].
func ClearCacheWindow(s *cuda.Stream) error { return setCacheWindow(s, nullView(), CachePolicy{}) }

func (p CachePolicy) window(d cuda.Device, block Block) (w cu.AccessPolicyWindow, err error) {
	ratio, hit, miss := cmp.Or(p.HitRatio, 1), cmp.Or(p.Hit, CachePersisting), cmp.Or(p.Miss, CacheStreaming)
	limit, err := d.Attributes().MaxAccessPolicyWindowSize()
	switch {
	case err != nil:
		return w, err
	case limit == 0:
		return w, cuda.Refusal(cuda.ErrNotSupported, "%v does not support cache windows", d)
	case !(ratio > 0 && ratio <= 1):
		return w, invalid("the hit ratio %v is not between 0 and 1", ratio)
	case min(hit, miss) < CacheNormal || max(hit, miss) > CachePersisting:
		return w, invalid("%d and %d are not both a CacheUse", hit, miss)
	case miss == CachePersisting:
		return w, invalid("Miss cannot be CachePersisting")
	case block.Size > limit:
		return w, invalid("%d bytes are more than the device's limit of %d for a window; use a view", block.Size, limit)
	case block.Size == 0:
		return w, nil
	}
	return cu.AccessPolicyWindow{
		BasePtr: uintptr(block.Address), NumBytes: uint64(block.Size), HitRatio: ratio, HitProp: cacheProperties[hit], MissProp: cacheProperties[miss],
	}, nil
}
