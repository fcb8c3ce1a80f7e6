package kernel

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// A table is what is known of a kernel's parameters. Sizes come from the driver, or before CUDA 12.4 from the image.
// Types come from the recorded signature, or else from the mangled name, or else from PTX.
type table struct {
	known  bool // it has the count and the sizes; else each launch guesses them from its arguments
	small  bool // it is known, and the arguments fit in smallWords
	params []param
	words  int // that the arguments take
	layout []Param

	types []image.Type // for a guess; nil if there is no signature
	// frames serves a known table. The driver copies the arguments, so a frame is free once the launch returns.
	frames sync.Pool
}

// smallWords is the room for arguments on the stack. Each takes at least one.
const smallWords = 16

// A param is one parameter, with all that a launch needs of it.
type param struct {
	verdicts atomic.Pointer[verdict] // one for each Go type that it has been given
	at       int                     // the place of its argument among the values, in bytes
	size     int
	readOnly bool // it is known to be a pointer to const
	typ      image.Type
}

func (p *param) init(at, size int, t image.Type) {
	if t.Size == 0 && t.Lanes > 0 && t.Kind != image.Unknown && t.Kind != image.Struct {
		t.Size = size / t.Lanes // an enum, or a long
	}
	p.at, p.size, p.typ = at, size, t
	p.readOnly = t.Kind == image.Pointer && t.Elem.Const
}

// readTable fills the table. described is what the image has, if it could be read.
func (k *Kernel) readTable(described []image.Param, inImage bool) error {
	layout, err := k.driverLayout()
	switch {
	case err == nil:
		return k.setTable(layout, described)
	case !errors.Is(err, cu.ErrSymbolNotFound):
		return err
	case inImage:
		return k.setTable(layoutOf(described), described)
	}
	if types, ok := k.signature(); ok {
		k.table.types = types
	}
	return nil
}

func (k *Kernel) signature() ([]image.Type, bool) {
	return k.module.contents.signature(k.symbol)
}

func (k *Kernel) driverLayout() (layout []Param, err error) {
	for {
		var offset, size uint64
		err := k.module.Context().In().FuncGetParamInfo(k.raw, uint64(len(layout)), &offset, &size)
		if errors.Is(err, cuda.ErrInvalidValue) { // past the last
			return layout, nil
		}
		if err != nil {
			return nil, err
		}
		layout = append(layout, Param{int(offset), int(size)})
	}
}

func (k *Kernel) setTable(layout []Param, described []image.Param) error {
	types, err := k.typesFor(layout, described)
	if err != nil {
		return err
	}
	t := &k.table
	t.known, t.layout, t.params = true, layout, make([]param, len(layout))
	for i, p := range layout {
		t.params[i].init(8*t.words, p.Size, types[i])
		t.words += max(divideUp(p.Size, 8), 1)
	}
	t.small = t.words <= smallWords
	return nil
}

// typesFor returns a type, perhaps an unknown one, for each parameter.
func (k *Kernel) typesFor(layout []Param, described []image.Param) ([]image.Type, error) {
	types, ok := k.signature()
	if !ok || !slices.EqualFunc(types, layout, func(t image.Type, p Param) bool { return t.Fits(p.Size) }) {
		if names, recorded := k.module.contents.signatures[k.symbol]; recorded {
			return nil, invalid("the image's Signatures give it (%s), but its parameters lie at %v",
				strings.Join(names, ", "), layout)
		}
		types = make([]image.Type, len(layout))
	}
	if !slices.Equal(sizes(layoutOf(described)), sizes(layout)) {
		return types, nil
	}
	for i, t := range types {
		switch {
		case t.Name == "" || t.Name == image.UnknownType:
			types[i] = described[i].Type
		case t.Kind == image.Unknown:
			types[i] = image.ParseType(image.Refine(t.Name, described[i].Type))
		}
	}
	return types, nil
}

func sizes(layout []Param) []int {
	list := make([]int, len(layout))
	for i, p := range layout {
		list[i] = p.Size
	}
	return list
}
