package jit

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// An input is a checked image on its way to nvJitLink or nvFatbin.
type input struct {
	name   string // in messages
	format kernel.Format
	parts  []kernel.Part
	code   []byte // a private copy, with a NUL after its end
}

func (in input) address() unsafe.Pointer { return unsafe.Pointer(&in.code[0]) }

// readInputs checks and copies images, and merges their Names.
func readInputs(images []kernel.Image) (inputs []input, names map[string]string, err error) {
	if len(images) == 0 {
		return nil, nil, fmt.Errorf("%w: there are no images", ErrBadOption)
	}
	for i, im := range images {
		in := input{name: fmt.Sprintf("images[%d]", i), format: im.Format()}
		if in.parts, err = im.Parts(); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", in.name, err)
		}
		code := string(im.Code)
		if in.format == kernel.PTX {
			code = strings.ReplaceAll(strings.TrimRight(withoutBOM(code), "\x00"), "\r\n", "\n")
		}
		in.code = make([]byte, len(code), len(code)+1)
		copy(in.code, code)
		inputs = append(inputs, in)
		for expression, symbol := range im.Names {
			if other, ok := names[expression]; ok && other != symbol {
				return nil, nil, fmt.Errorf("%w: %s: the name %q means %s here, and %s in an earlier image", ErrBadOption, in.name, expression, symbol, other)
			}
			if names == nil {
				names = map[string]string{}
			}
			names[expression] = symbol
		}
	}
	return inputs, names, nil
}
