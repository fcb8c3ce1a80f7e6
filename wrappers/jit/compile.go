package jit

import (
	"context"
	"strings"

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
	if err != nil {
		e := fail(err)
		e.Log = im.Log
		if strings.Contains(im.Log, "open source file") {
			e.Hint = c.headers.explain(opts.IncludeDirs)
		}
		return kernel.Image{}, e
	}
	return im, nil
}

// build makes the image of r. It has the log even when there is an error.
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
