package jit

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// An input is an image on its way to nvJitLink or nvFatbin.
type input struct {
	name   string // in messages
	format kernel.Format
	code   []byte // a private copy, with a NUL after its end
	// relocatable marks the fatbin of an object file, which tells that even if its parts are compressed.
	relocatable bool
}

func privateCopy(code []byte) []byte {
	private := make([]byte, len(code), len(code)+1)
	copy(private, code)
	return private
}

func (in input) address() unsafe.Pointer { return unsafe.Pointer(&in.code[0]) }

// copyInputs takes all that is needed of images, so that work on them may outlive the call.
// merged has their Names and Signatures.
func copyInputs(images []kernel.Image) (inputs []input, merged kernel.Image, err error) {
	if len(images) == 0 {
		return nil, merged, fmt.Errorf("%w: there are no images", ErrBadOption)
	}
	for i, im := range images {
		in := input{name: fmt.Sprintf("images[%d]", i), format: im.Format()}
		code := im.Code
		if in.format == kernel.PTX {
			code = bytes.ReplaceAll(image.PTXText(code), []byte("\r\n"), []byte("\n"))
		}
		in.code = privateCopy(code)
		inputs = append(inputs, in)
		for expression, symbol := range im.Names {
			if other, ok := merged.Names[expression]; ok && other != symbol {
				return nil, merged, fmt.Errorf("%w: %s: the name %q means %s here, and %s in an earlier image",
					ErrBadOption, in.name, expression, symbol, other)
			}
			if merged.Names == nil {
				merged.Names = map[string]string{}
			}
			merged.Names[expression] = symbol
		}
	}
	merged.Signatures = mergeSignatures(images)
	return inputs, merged, nil
}

// mergeSignatures leaves out a kernel on which the images differ, as they may for two architectures.
func mergeSignatures(images []kernel.Image) map[string][]string {
	merged, disputed := map[string][]string{}, map[string]bool{}
	for _, im := range images {
		for symbol, types := range im.Signatures {
			if other, ok := merged[symbol]; ok && !slices.Equal(other, types) {
				disputed[symbol] = true
			}
			merged[symbol] = slices.Clone(types)
		}
	}
	maps.DeleteFunc(merged, func(symbol string, _ []string) bool { return disputed[symbol] })
	if len(merged) == 0 {
		return nil
	}
	return merged
}
