package algo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Prepare compiles and loads the kernels of the calls that f makes, side by side, so that no request has to wait for that.
//
// On the stream that f gets, this package's calls only name their kernels. They ignore their lengths, their buffers may
// be nil, and their results are zero. The kernels then serve every length and every value of the same types.
func Prepare(ctx context.Context, c *cuda.Context, f func(s *cuda.Stream) error) (err error) {
	const op = "prepare algorithms"
	if f == nil {
		return cuda.Wrap(op, owner.ErrNoFunction)
	}
	s, err := core.Await(ctx, c.NewStream, func(late *cuda.Stream) { _ = late.Close() })
	if err != nil {
		return cuda.Wrap(op, err)
	}
	defer func() { err = cmp.Or(err, s.Close()) }()
	e, p := engineOf(c), new(preparation)
	e.preparations.Store(core.Reveal(s), p)
	defer e.preparations.Delete(core.Reveal(s))
	if err := f(s); err != nil {
		return err
	}
	var errs []error
	for _, b := range p.started() {
		errs = append(errs, cuda.Wrap("prepare "+b.name, b.wait(ctx)))
	}
	return cmp.Or(cuda.Wrap(op, ctx.Err()), errors.Join(errs...))
}

type preparation struct {
	mu     sync.Mutex
	builds []namedBuild
}

type namedBuild struct {
	*build
	name string
}

func isPreparing(s *cuda.Stream) bool {
	t := core.Reveal(s)
	held, err := t.Hold()
	if err != nil {
		return false
	}
	defer held.ReleaseLater()
	return engineOf(s.Context()).preparationOn(t) != nil
}

func (e *engine) preparationOn(t *core.Timeline) *preparation {
	found, _ := e.preparations.Load(t)
	p, _ := found.(*preparation)
	return p
}

func (p *preparation) start(e *engine, name string, r recipe) {
	loaded, b := e.find(r)
	if loaded != nil {
		loaded.ref.ReleaseLater()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.builds, func(known namedBuild) bool { return known.build == b }) {
		p.builds = append(p.builds, namedBuild{b, name})
	}
}

func (p *preparation) started() []namedBuild {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.builds)
}
