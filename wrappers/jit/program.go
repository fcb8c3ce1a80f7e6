package jit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// A product is what one run of NVRTC makes.
type product struct {
	kernel.Image
	ptx []byte // from which a cubin was made, if NVRTC still has it
}

// run gives r to NVRTC. The product has the log even when there is an error.
func (c *compiler) run(ctx context.Context, r *request) (im product, err error) {
	var program nvrtc.Program
	if err := nvrtc.CreateProgram(&program, r.source, r.fileName, int32(len(r.headerNames)), r.headerTexts, r.headerNames); err != nil {
		return im, err
	}
	defer func() { err = errors.Join(err, nvrtc.DestroyProgram(&program)) }()
	for _, name := range r.names {
		if err := nvrtc.AddNameExpression(program, name); err != nil {
			return im, fmt.Errorf("name %q: %w", name, err)
		}
	}
	if ctx.Done() != nil {
		callback, data := nvrtc.NewFlowCallback(func(unsafe.Pointer) int32 {
			if ctx.Err() != nil {
				return 1
			}
			return 0
		})
		defer data.Release()
		// Before 12.8 there is no such callback, and a cancelled compile runs to its end unseen.
		if err := nvrtc.SetFlowCallback(program, callback, data); err != nil && !errors.Is(err, nvrtc.ErrSymbolNotFound) {
			return im, err
		}
	}
	flags := slices.Concat(c.quietFlags(), r.flags)
	c.guardOptimiser(flags)
	err = nvrtc.CompileProgram(program, int32(len(flags)), flags)
	im.Log = withoutOwnWarnings(fetchLog(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog))
	if err != nil {
		return im, err
	}
	if !r.namesOnly {
		if im.Code, err = fetchCode(program, r.output); err != nil {
			return im, err
		}
		im.ptx, _ = fetchCode(program, PTX) // LTO-IR has none
	}
	if r.output == LTOIR && c.major == 12 {
		im.Code = image.WithLength(im.Code)
	}
	im.Names, err = loweredNames(program, r.names)
	return im, err
}

func fetchCode(program nvrtc.Program, output Output) (code []byte, err error) {
	switch output {
	case Cubin:
		code, err = fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN)
	case LTOIR:
		code, err = fetch(program, nvrtc.GetLTOIRSize, nvrtc.GetLTOIR)
	case PTX:
		code, err = fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX)
		code = bytes.TrimRight(code, "\x00")
	}
	if err == nil && len(code) == 0 {
		err = fmt.Errorf("%w: with these Flags NVRTC makes no %v; choose with Output and Arch", ErrBadOption, output.format())
	}
	return code, err
}

func loweredNames(program nvrtc.Program, expressions []string) (map[string]string, error) {
	if len(expressions) == 0 {
		return nil, nil
	}
	names := make(map[string]string, len(expressions))
	for _, expression := range expressions {
		var symbol string
		if err := nvrtc.GetLoweredName(program, expression, &symbol); err != nil {
			return nil, fmt.Errorf("name %q: %w", expression, err)
		}
		names[expression] = symbol
	}
	return names, nil
}

// rejects reports whether NVRTC does not know an option. A second, unknown option keeps it from compiling.
func rejects(flag string) bool {
	const unknown = "--stop-here"
	log, _ := compileNothing(flag, unknown) // it fails; the log says at which
	return !strings.Contains(log, unknown)
}

// compileNothing runs NVRTC on an empty source, for what its options do.
func compileNothing(flags ...string) (log string, err error) {
	var program nvrtc.Program
	if err := nvrtc.CreateProgram(&program, "", "", 0, nil, nil); err != nil {
		return "", err
	}
	defer nvrtc.DestroyProgram(&program) //nolint:errcheck // the answer stands either way
	err = nvrtc.CompileProgram(program, int32(len(flags)), flags)
	return fetchLog(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog), err
}

// fetch reads a result that a library hands over in two calls, its size and then its bytes.
func fetch[H any](handle H, size func(H, *uint64) error, get func(H, *byte) error) ([]byte, error) {
	var n uint64
	if err := size(handle, &n); err != nil || n == 0 {
		return nil, err
	}
	data := make([]byte, n+1) // some sizes leave out the closing NUL
	return data[:n], get(handle, &data[0])
}

// fetchLog returns "" for a log that cannot be read, so that the work's own error is the one reported.
func fetchLog[H any](handle H, size func(H, *uint64) error, get func(H, *byte) error) string {
	log, _ := fetch(handle, size, get)
	return string(bytes.TrimRight(log, "\x00"))
}
