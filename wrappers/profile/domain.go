package profile

import (
	"strings"
	"sync"

	"github.com/cudagen/cudagen/bindings/nvtx"
)

// A table holds what the profiler gave for each name.
type table[V any] struct {
	mu     sync.RWMutex
	values map[string]V
}

// get calls create once for each name, with the name made printable and the number of those before it.
func (t *table[V]) get(name string, create func(name string, earlier int) V) V {
	t.mu.RLock()
	v, ok := t.values[name]
	t.mu.RUnlock()
	if ok {
		return v
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if v, ok = t.values[name]; !ok {
		if t.values == nil {
			t.values = map[string]V{}
		}
		v = create(printable(name), len(t.values))
		t.values[strings.Clone(name)] = v
	}
	return v
}

// A domain is never destroyed: a range in it may be open on any goroutine.
type domain struct {
	handle     nvtx.DomainHandle
	categories table[uint32]
	texts      table[nvtx.StringHandle]
}

var (
	defaultDomain domain
	domains       table[*domain]
)

func domainNamed(name string) *domain {
	if name == "" {
		return &defaultDomain
	}
	return domains.get(name, func(name string, _ int) *domain {
		if handle := nvtx.DomainCreateA(name); handle != 0 {
			return &domain{handle: handle}
		}
		return &defaultDomain // the profiler has no domains
	})
}

func (d *domain) category(name string) uint32 {
	return d.categories.get(name, func(name string, earlier int) uint32 {
		if d.handle != 0 {
			nvtx.DomainNameCategoryA(d.handle, uint32(earlier+1), name)
			return uint32(earlier + 1)
		}
		// C libraries in the process number their own categories in this domain, from 1 on.
		const first = 1 << 16
		nvtx.NameCategoryA(uint32(first+earlier), name)
		return uint32(first + earlier)
	})
}

func (d *domain) registered(text string) nvtx.StringHandle {
	return d.texts.get(text, func(text string, _ int) nvtx.StringHandle { return nvtx.DomainRegisterStringA(d.handle, text) })
}
