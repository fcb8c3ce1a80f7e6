package kernels

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// A build is all that one compiler makes of the inputs: the code to embed, and what it declares.
type build struct {
	toolchainFacts
	tools     toolchain
	sources   []source
	groups    []*group
	defined   map[variable]bool // nil unless findGroups has run
	units     [][]*unit         // by source, and then by architecture
	constants []constant
	noticeBoard

	warnings struct {
		sync.Mutex
		list []string // in no order
	}
}

// A task is a source for one architecture.
type task struct {
	source
	arch cuda.Arch
}

func (in *inputs) buildWith(ctx context.Context, tools toolchain) (*build, error) {
	b := &build{toolchainFacts: tools.facts(), tools: tools, sources: slices.Clone(in.sources)}
	if len(b.sources) > 1 && len(in.instances) > 0 {
		// A file's own errors come first, or they would read as an instance that it lacks.
		if err := b.findGroups(ctx); err != nil {
			return nil, err
		}
	}
	if err := b.placeInstances(ctx, in.instances); err != nil {
		return nil, err
	}
	if err := b.divide(ctx); err != nil {
		return nil, err
	}
	outlines, err := b.outlineAll(ctx, in.instances)
	if err != nil {
		return nil, err
	}
	if err := b.evaluate(ctx, in.constants); err != nil {
		return nil, err
	}
	if err := b.makeFatbins(ctx, outlines); err != nil {
		return nil, err
	}
	// The debug builds come last, since NVRTC makes other code for sm_100 once it has made one.
	units, err := inParallel(ctx, slices.Concat(outlines...), b.describe)
	if err != nil {
		return nil, err
	}
	b.units = slices.Collect(slices.Chunk(units, len(b.archs)))
	b.keepGroups(func(source int) bool {
		return slices.ContainsFunc(b.units[source], func(u *unit) bool { return len(u.kernels) > 0 })
	})
	slices.Sort(b.warnings.list)
	b.notices = slices.Concat(slices.Compact(b.warnings.list), b.notices)
	return b, nil
}

// divide settles the groups. A lone file is linked only if it must be, which spares the usual one a compile.
func (b *build) divide(ctx context.Context) error {
	if len(b.sources) > 1 {
		return b.findGroups(ctx)
	}
	b.groups = []*group{{members: []int{0}}}
	_, whole := b.compile(ctx, task{b.sources[0], b.newest()}, jit.Cubin)
	if whole != nil && (b.findGroups(ctx) != nil || !b.groups[0].linked) {
		return whole
	}
	return nil
}

// newest is the architecture for which a source can use the most.
func (b *build) newest() cuda.Arch {
	return slices.MaxFunc(b.archs, func(x, y cuda.Arch) int { return archNumber(x) - archNumber(y) })
}

func (b *build) tasks(sources []source) (list []task) {
	for _, s := range sources {
		for _, arch := range b.archs {
			list = append(list, task{s, arch})
		}
	}
	return list
}

func (b *build) compile(ctx context.Context, t task, output jit.Output) (kernel.Image, error) {
	im, err := b.tools.compile(ctx, t.source, job{arch: t.arch, output: output})
	if err != nil {
		return im, fmt.Errorf("%s: %w", t.arch, err)
	}
	return im, nil
}

// externAsStatic is the warning of what isOnlyDeclared finds.
const externAsStatic = "is treated as a static definition"

// warn keeps each warning once, since every architecture and every file with the same header repeats it.
func (b *build) warn(log string) {
	b.warnings.Lock()
	defer b.warnings.Unlock()
	for warning := range strings.SplitSeq(log, "\n\n") {
		warning = strings.TrimSpace(warning)
		harmless := b.defined != nil && strings.Contains(warning, externAsStatic)
		if warning != "" && !harmless && !strings.HasPrefix(warning, "Remark: ") {
			b.warnings.list = append(b.warnings.list, warning)
		}
	}
}
