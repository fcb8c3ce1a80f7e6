package jit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// Compile turns CUDA C++ into an image, or takes it from the cache. A failure is an [*Error] with the compiler's log.
// The image has the Signatures of its kernels. For extern "C" kernels that takes a second pass over the source.
//
// When ctx ends, Compile returns its error at once. NVRTC 12.8 and later then stop; older ones finish unseen.
func Compile(ctx context.Context, source string, opts Options) (kernel.Image, error) {
	fail := func(err error) *Error { return &Error{Op: "compile " + opts.fileName(), Err: err} }
	if err := opts.check(source); err != nil {
		return kernel.Image{}, fail(err)
	}
	if err := ctx.Err(); err != nil {
		return kernel.Image{}, fail(err)
	}
	c, err := loadCompiler(ctx)
	if err != nil {
		return kernel.Image{}, fail(err)
	}
	r, err := c.newRequest(source, &opts)
	if err != nil {
		return kernel.Image{}, fail(err)
	}
	im, err := opts.Cache.through(ctx, c, r)
	if e := new(Error); errors.As(err, &e) {
		e.Op = "compile " + opts.fileName()
		return kernel.Image{}, e
	}
	if err != nil {
		return kernel.Image{}, fail(err)
	}
	return im, nil
}

// A builder makes the image of a request. It has the log even when there is an error.
type builder func(ctx context.Context, r *request) (kernel.Image, error)

// withHeaders runs build on a compiler's thread. Its failure is an [*Error] that lacks Op.
//
// By default the standard headers and those of libraries come only for a source that fails without them. So one that asks
// __has_include, and makes do without, means what it does to NVRTC alone, and needs no folder to write to.
func (c *compiler) withHeaders(ctx context.Context, r *request, cache string, build builder) (kernel.Image, error) {
	return offload(ctx, func() (kernel.Image, error) {
		wide := r.headerUse == HeadersAlways
		own := c.installHeaders(cache, wide)
		im, err := build(ctx, c.searching(r, own, wide))
		if errors.Is(err, nvrtc.ErrCompilation) && ctx.Err() == nil {
			damaged := own.isBundleDamaged()
			if damaged || r.headerUse == HeadersIfNeeded {
				wide = r.headerUse != HeadersNever
				own = c.installHeaders(cache, wide)
				im, err = build(ctx, c.searching(r, own, wide))
			}
		}
		if err == nil {
			return im, nil
		}
		if hasHostCode(im.Log) {
			err = fmt.Errorf("%w: %w", ErrHostCode, err)
		}
		return im, &Error{Err: err, Log: im.Log, Hint: c.hint(im.Log, r.userDirs, own)}
	})
}

func (c *compiler) build(ctx context.Context, r *request) (kernel.Image, error) {
	made, r, err := c.runMended(ctx, r)
	if err != nil {
		return made.Image, err
	}
	made.Signatures, err = c.signatures(ctx, r, made)
	return made.Image, err
}

// runMended is run, and tries again if a header's byte-order mark was in the way. It returns the request that it ran.
func (c *compiler) runMended(ctx context.Context, r *request) (product, *request, error) {
	made, err := c.run(ctx, r)
	if err == nil || !strings.Contains(made.Log, "\ufeff") {
		return made, r, err
	}
	mended, ok := withoutHeaderBOMs(ctx, r)
	if !ok {
		return made, r, err
	}
	made, err = c.run(ctx, mended)
	return made, mended, err
}
