package jit

import (
	"context"
	"strings"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// Compile turns CUDA C++ into an image, or takes it from the cache. A failure is an [*Error] with the compiler's log.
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
	c, err := loadCompiler()
	if err != nil {
		return kernel.Image{}, fail(err)
	}
	r, err := c.newRequest(source, &opts)
	if err != nil {
		return kernel.Image{}, fail(err)
	}
	im, err := opts.Cache.through(ctx, c.identity, r, func() (kernel.Image, error) {
		return offload(ctx, func() (kernel.Image, error) {
			im, err := c.run(ctx, r)
			if err != nil && strings.Contains(im.Log, "\ufeff") {
				if mended, ok := withoutHeaderBOMs(ctx, r); ok {
					return c.run(ctx, mended)
				}
			}
			return im, err
		})
	})
	if err != nil {
		e := fail(err)
		e.Log = im.Log
		if strings.Contains(im.Log, "open source file") {
			e.Hint = c.headers().explain(opts.IncludeDirs)
		}
		return kernel.Image{}, e
	}
	return im, nil
}
