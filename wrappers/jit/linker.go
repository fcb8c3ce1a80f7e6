package jit

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// A release is a version of CUDA.
type release struct{ major, minor uint32 }

func (r release) before(major, minor uint32) bool {
	return r.major < major || r.major == major && r.minor < minor
}

func (r release) String() string {
	if r.before(12, 3) {
		return "12.2 or older"
	}
	return fmt.Sprintf("%d.%d", r.major, r.minor)
}

// linkerRelease gives 12.0 for every nvJitLink before 12.3, which cannot tell.
func linkerRelease() (r release) {
	if nvjitlink.Version(&r.major, &r.minor) != nil {
		return release{12, 0}
	}
	return r
}

// A refusedInputError is the linker's answer to one input, before it has linked anything.
type refusedInputError struct {
	in  input
	err error
}

func (r *refusedInputError) Error() string { return r.in.name + ": " + r.err.Error() }

func (r *refusedInputError) Unwrap() error { return r.err }

// linkHint adds what the log leaves out: of code from a later release it says only "bad input".
func linkHint(err error, log string) string {
	var refused *refusedInputError
	tooNew := strings.Contains(err.Error()+log, "Unsupported .version")
	if !errors.As(err, &refused) || errors.Is(err, nvjitlink.ErrPtxCompile) && !tooNew {
		return ""
	}
	path, _ := nvjitlink.LoadedPath() // it has just run
	return fmt.Sprintf("nvJitLink must be at least as new as the compiler of %s. This one is %v, from %s.",
		refused.in.name, linkerRelease(), path)
}

var linkInputTypes = map[kernel.Format]nvjitlink.InputType{
	kernel.PTX: nvjitlink.InputPtx, kernel.Cubin: nvjitlink.InputCubin,
	kernel.Fatbin: nvjitlink.InputFatbin, kernel.LTOIR: nvjitlink.InputLtoir, kernel.Archive: nvjitlink.InputLibrary,
}

// runLinker returns an image that has the log even when there is an error.
func runLinker(inputs []input, flags []string, output Output) (im kernel.Image, err error) {
	var (
		linker nvjitlink.Handle
		kept   runtime.Pinner // the linker uses code and names until it is destroyed
	)
	defer kept.Unpin()
	defer func() { linkerHasFailed = linkerHasFailed || err != nil }()
	defer func() {
		if linker != 0 { // also after a failed Create
			im.Log = fetchLog(linker, nvjitlink.GetErrorLogSize, nvjitlink.GetErrorLog) +
				fetchLog(linker, nvjitlink.GetInfoLogSize, nvjitlink.GetInfoLog)
			err = errors.Join(err, nvjitlink.Destroy(&linker))
		}
	}()
	if err := nvjitlink.Create(&linker, uint32(len(flags)), flags); err != nil {
		return im, err
	}
	for _, in := range inputs {
		size := len(in.code)
		if in.format == kernel.PTX {
			size++ // with its NUL
		}
		name := append([]byte(in.name), 0)
		kept.Pin(&name[0])
		kept.Pin(&in.code[0])
		if err := nvjitlink.AddData(linker, linkInputTypes[in.format], in.address(), uint64(size), &name[0]); err != nil {
			return im, &refusedInputError{in, err} // Complete would succeed without it
		}
	}
	if err := nvjitlink.Complete(linker); err != nil {
		return im, err
	}
	if output == PTX {
		im.Code, err = fetch(linker, nvjitlink.GetLinkedPtxSize, nvjitlink.GetLinkedPtx)
		im.Code = bytes.TrimRight(im.Code, "\x00")
		return im, err
	}
	im.Code, err = fetch(linker, nvjitlink.GetLinkedCubinSize, func(h nvjitlink.Handle, to *byte) error {
		return nvjitlink.GetLinkedCubin(h, unsafe.Pointer(to))
	})
	return im, err
}
