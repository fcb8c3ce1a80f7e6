package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// LoadError is an image that the driver would not load.
type LoadError struct {
	Err    error // the driver's status
	Device cuda.Arch
	Driver cuda.Version
	Image  []cuda.Arch // what the image was built for, where it says
	Log    string      // the loader's
}

func (e *LoadError) Error() string {
	text := fmt.Sprintf("%v; the driver supports CUDA %v", e.Err, e.Driver)
	if e.Device != "" {
		text += ", the device is " + string(e.Device)
	}
	if len(e.Image) > 0 {
		text += fmt.Sprintf(", and the image is for %v", e.Image)
	}
	if e.Log != "" {
		text += "\n" + e.Log
	}
	return text
}

func (e *LoadError) Unwrap() error { return e.Err }

const logSize = 16 << 10

// A loader is the options through which the driver writes its log.
type loader struct {
	options [2]cu.JitOption
	values  [2]uintptr
	log     [logSize]byte
}

// newLoader is not inlined, so that the log is on the heap, where its address holds.
//
//go:noinline
func newLoader() *loader {
	l := &loader{options: [2]cu.JitOption{cu.JitErrorLogBuffer, cu.JitErrorLogBufferSizeBytes}}
	l.values = [2]uintptr{uintptr(unsafe.Pointer(&l.log)), logSize - 1}
	return l
}

// explain adds what a user needs to mend a failed load.
func (l *loader) explain(err error, image []cuda.Arch, device cuda.Arch) error {
	defer runtime.KeepAlive(l)
	if err == nil || !errors.As(err, new(cuda.Status)) {
		return err
	}
	log, _, _ := bytes.Cut(l.log[:], []byte{0})
	driver, _ := cuda.DriverVersion() // the load's error matters more
	return &LoadError{err, device, driver, image, strings.TrimSpace(string(log))}
}
