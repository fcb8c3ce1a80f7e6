package kernel

import (
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// Cover is [Kernel.Cover] without the kernel, for the functions that "cudagen kernels" writes, or for [Config.For].
func Cover(size ...int) Config { return (*Kernel)(nil).Cover(size...) }

// Grid is [Kernel.Grid] without the kernel, for the functions that "cudagen kernels" writes, or for [Config.For].
func Grid(blocks ...int) Config { return (*Kernel)(nil).Grid(blocks...) }

// For returns the same launch for k.
func (c Config) For(k *Kernel) Config {
	c.kernel = k
	return c
}

// Declare is [Module.Kernel] for a caller that knows the kernel's parameters, as generated code does.
// Their sizes must be those that the driver or the image reports. Where neither does, launches use these.
func (m *Module) Declare(name string, params ...Param) (*Kernel, error) {
	k, err := m.Kernel(name)
	if err != nil {
		return nil, err
	}
	err = m.call("declare the kernel "+name, func(cu.In) (err error) {
		if k.table.known {
			return checkDeclared(params, k.table.layout)
		}
		if err := checkDeclaredOffsets(params); err != nil {
			return err
		}
		// Others may be launching the module's own Kernel, so that one stays as it is.
		if k, err = newKernel(m, name, k.symbol, k.raw); err != nil {
			return err
		}
		return k.setTable(slices.Clone(params), nil)
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

func checkDeclared(declared, actual []Param) error {
	if len(declared) != len(actual) {
		return invalid("it has %d parameters, not %d", len(actual), len(declared))
	}
	for i, p := range actual {
		if p.Size != declared[i].Size {
			return invalid("parameter %d has %d bytes, not %d", i+1, p.Size, declared[i].Size)
		}
	}
	return nil
}

func checkDeclaredOffsets(params []Param) error {
	end := 0
	for i, p := range params {
		offset := p.Offset
		if offset == image.DeviceOffset {
			offset = end
		}
		if offset < end || p.Size < 1 || p.Size > image.MaxParamBytes-offset {
			return invalid("parameter %d cannot have %d bytes at offset %d", i+1, p.Size, p.Offset)
		}
		end = offset + p.Size
	}
	return nil
}
