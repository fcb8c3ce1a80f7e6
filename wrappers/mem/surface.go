package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Surface lets kernels read and write an array's elements. A kernel receives it as a cudaSurfaceObject_t.
// It keeps the array alive, and work that uses it counts as writing the array.
type Surface struct {
	surfaceHandle
	operand
}

// NewSurface returns a surface over the array, which must have been made with [ArrayOptions.Surface].
func (a *Array[T]) NewSurface() (s *Surface, err error) { return newSurface(a.untyped()) }

func newSurface(a *array) (s *Surface, err error) {
	err = holdArray(a, func() error {
		resource, err := arrayResource(a)
		if err != nil {
			return err
		}
		if !a.store.options.Surface {
			return invalid("the array was made without ArrayOptions.Surface")
		}
		defer core.Enter().Leave()
		var raw cu.SurfObject
		if err := a.box.home.In().SurfObjectCreate(&raw, resource); err != nil {
			return err
		}
		s = new(Surface)
		s.own(raw, &a.store.ref)
		bindHandle(core.ViewOf(s), core.ViewOf(a), &s.ref, uint64(raw))
		return nil
	})
	return s, cuda.Wrap("create a surface", err)
}

func (s *Surface) free() error {
	return cuda.Wrap("free the surface", freeHandle(core.ViewOf(s), s.destroy))
}
