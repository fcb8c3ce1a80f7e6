package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Surface lets kernels read and write an array's elements. A kernel receives it as a cudaSurfaceObject_t.
// It keeps the array alive, and its Close waits for the work that uses it.
type Surface struct {
	surfaceHandle
	operand
	usage cuda.Usage
}

// NewSurface returns a surface over the array, which must have been made with [ArrayOptions.Surface].
func (a *Array[T]) NewSurface() (s *Surface, err error) {
	err = a.hold(func() error {
		resource, err := a.resource()
		if err != nil {
			return err
		}
		if !a.store.options.Surface {
			return invalid("the array was made without ArrayOptions.Surface")
		}
		var raw cu.SurfObject
		if err := a.box.home.In().SurfObjectCreate(&raw, resource); err != nil {
			return err
		}
		s = new(Surface)
		s.own(raw, s.usage.InitOver(&a.store.usage, &s.ref))
		cuda.Bind(s, &s.usage, uint64(raw))
		return nil
	})
	return s, cuda.Wrap("create a surface", err)
}

func (s *Surface) free() error {
	return cuda.Wrap("free the surface", s.usage.Free(func() error { return s.destroy(s.usage.Context().In()) }))
}
