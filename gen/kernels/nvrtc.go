package kernels

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/bindings/nvfatbin"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

var errNoNvFatbin = errors.New("NVRTC needs nvFatbin, from CUDA 12.4 or later")

// nvrtcTools are NVRTC, nvJitLink and nvFatbin.
type nvrtcTools struct {
	toolchainFacts
	opts    jit.Options     // what all compiles share
	headers []jit.HeaderUse // by source
}

func (in *inputs) buildWithNVRTC(ctx context.Context, o *Options) (*build, error) {
	info, err := jit.Info()
	if err != nil {
		return nil, err
	}
	if err := nvfatbin.Load(); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoNvFatbin, err)
	}
	t := &nvrtcTools{opts: jit.Options{IncludeDirs: o.IncludeDirs, Flags: o.NVRTCFlags, Defines: in.defines, LineInfo: o.LineInfo}}
	t.name, t.headerDirs = fmt.Sprintf("NVRTC %d.%d", info.Major, info.Minor), info.IncludeDirs
	if t.archs, err = chooseArchs(o.Archs, info.Archs, t.name); err != nil {
		return nil, err
	}
	if err := t.chooseHeaders(ctx, in.sources); err != nil {
		return nil, err
	}
	return in.buildWith(ctx, t)
}

// chooseHeaders settles which sources get the standard headers. If each compile did so for itself, one that tests
// __has_include could mean one thing in its code, and another in its types or constants.
func (t *nvrtcTools) chooseHeaders(ctx context.Context, sources []source) error {
	t.headers = slices.Repeat([]jit.HeaderUse{jit.HeadersNever}, len(sources))
	chosen, err := inParallel(ctx, sources, func(ctx context.Context, s source) (jit.HeaderUse, error) {
		s.relocatable = true // which takes the most
		for _, arch := range t.archs {
			if _, err := t.compile(ctx, s, job{arch: arch, output: jit.PTX}); err != nil {
				return jit.HeadersAlways, ctx.Err()
			}
		}
		return jit.HeadersNever, nil
	})
	t.headers = chosen
	return err
}

func (t *nvrtcTools) facts() toolchainFacts { return t.toolchainFacts }

func (t *nvrtcTools) compile(ctx context.Context, s source, j job) (kernel.Image, error) {
	opts := t.opts
	opts.FileName, opts.Names, opts.Relocatable = s.file, s.instances, s.relocatable
	opts.Arch, opts.Output, opts.Debug = j.arch, j.output, j.debug
	opts.StandardHeaders = t.headers[s.index]
	im, err := jit.Compile(ctx, s.text+s.anchor()+j.probe, opts)
	return im, diagnosed(err)
}

func (t *nvrtcTools) instances(ctx context.Context, s source, arch cuda.Arch) (map[string]string, error) {
	ptx, err := t.compile(ctx, s, job{arch: arch, output: jit.PTX})
	return ptx.Names, err
}

func (t *nvrtcTools) signatures(ptx, _ kernel.Image) (map[string][]string, error) {
	return ptx.Signatures, nil
}

func (t *nvrtcTools) link(ctx context.Context, images []kernel.Image, arch cuda.Arch, output jit.Output) (kernel.Image, error) {
	im, err := jit.Link(ctx, onlyCode(images), jit.LinkOptions{Arch: arch, Output: output, LineInfo: t.opts.LineInfo})
	return im, diagnosed(err)
}

func (t *nvrtcTools) pack(_ context.Context, images []kernel.Image) (kernel.Image, error) {
	return jit.Fatbin(onlyCode(images), jit.FatbinOptions{})
}

// onlyCode drops the names, which in two files may mean two things.
func onlyCode(images []kernel.Image) (bare []kernel.Image) {
	for _, im := range images {
		bare = append(bare, kernel.Image{Code: im.Code})
	}
	return bare
}
