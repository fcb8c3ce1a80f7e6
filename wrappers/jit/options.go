package jit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cudagen/cudagen/internal/devicecode"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// Output is the kind of code that Compile makes.
type Output int

const (
	// Cubin is machine code. It loads at once, also on a driver older than NVRTC within one major version.
	// For a GPU that is newer than NVRTC, Compile makes PTX instead.
	Cubin Output = iota
	// PTX runs on its architecture and later ones, but needs a driver at least as new as NVRTC.
	PTX
	// LTOIR is input for Link, which then optimises across sources.
	LTOIR
)

func (o Output) format() kernel.Format {
	return map[Output]kernel.Format{Cubin: kernel.Cubin, PTX: kernel.PTX, LTOIR: kernel.LTOIR}[o]
}

// HeaderUse says when a source gets the standard headers, and those of NVIDIA's libraries.
// The choice shows only in a source that tests __has_include.
type HeaderUse int

const (
	// HeadersIfNeeded compiles without them first, and with them if that fails.
	HeadersIfNeeded HeaderUse = iota
	// HeadersAlways spares that first pass.
	HeadersAlways
	// HeadersNever leaves NVRTC as it is.
	HeadersNever
)

// Options say how to compile. Only Arch is needed.
type Options struct {
	// Arch is the architecture to compile for, usually gpu.Device().Arch().
	// PTX and LTO-IR may leave it empty, for the oldest that NVRTC supports.
	Arch   cuda.Arch
	Output Output
	// Relocatable lets the code use functions and variables of other sources, for Link. LTO-IR always does.
	Relocatable bool
	// Debug adds full debug information and turns optimisation off.
	Debug bool
	// LineInfo adds source lines for profilers and sanitizers, and keeps optimisation on.
	LineInfo bool
	// FastMath trades precision for speed in division, roots and transcendental functions.
	FastMath bool

	// FileName is the source's name in messages, by default "kernel.cu". #include "..." looks in its folder first.
	FileName string
	// Defines maps macro names to their values.
	Defines map[string]string
	// Headers maps names, spelt as in #include, to their text. They come before any file.
	Headers map[string]string
	// IncludeDirs are searched in order, before the toolkit's folders.
	IncludeDirs []string
	// StandardHeaders says when <stdint.h> and the like are there.
	StandardHeaders HeaderUse
	// Names are C++ expressions for kernels and variables, such as "scale<float>" or "&ns::table".
	// Templates among them are instantiated, and Image.Names has the symbol of each.
	Names []string
	// Flags go to NVRTC as they are, one option each, such as "--std=c++20".
	Flags []string

	Cache Cache
}

// MaxSourceBytes is the limit on a source and its in-memory headers together.
const MaxSourceBytes = 256 << 20

// A request is all that NVRTC is given for one compile.
type request struct {
	fileName, source         string
	headerNames, headerTexts []string
	names                    []string
	flags                    []string
	search, store            string // where it searches more than its key tells: the searchID, and the folder of our own headers
	headerUse                HeaderUse
	userDirs                 []string // for messages
	output                   Output
	namesOnly                bool // the code is not wanted
}

func (o *Options) fileName() string { return cmp.Or(o.FileName, "kernel.cu") }

// check refuses what NVRTC would misread, or report without naming the cause.
func (o *Options) check(source string) error {
	if o.Output.format() == kernel.UnknownFormat {
		return fmt.Errorf("%w: Output is %d, not Cubin, PTX or LTOIR", ErrBadOption, o.Output)
	}
	if o.StandardHeaders < HeadersIfNeeded || o.StandardHeaders > HeadersNever {
		return fmt.Errorf("%w: StandardHeaders is %d, not HeadersIfNeeded, HeadersAlways or HeadersNever", ErrBadOption, o.StandardHeaders)
	}
	if o.Arch == "" && o.Output == Cubin {
		return fmt.Errorf("%w: a cubin needs an Arch, such as gpu.Device().Arch() or \"sm_90\"", ErrBadOption)
	}
	if strings.ContainsFunc(o.FileName, func(r rune) bool { return r == '"' || unicode.IsControl(r) }) {
		return fmt.Errorf("%w: FileName %q has a quote or a control character", ErrBadOption, o.FileName)
	}
	for name, value := range o.Defines {
		if !devicecode.IsMacroName(name) {
			return fmt.Errorf("%w: Defines: %q is not a macro's name", ErrBadOption, name)
		}
		if strings.ContainsAny(value, "\r\n") {
			return fmt.Errorf("%w: Defines: the value of %s has a line break", ErrBadOption, name)
		}
	}
	for _, name := range o.Names {
		if strings.TrimSpace(name) == "" || strings.ContainsAny(name, "\r\n") {
			return fmt.Errorf("%w: Names: %q is not an expression on one line", ErrBadOption, name)
		}
	}
	if slices.Contains(o.IncludeDirs, "") {
		return fmt.Errorf("%w: IncludeDirs has an empty name; the working folder is \".\"", ErrBadOption)
	}
	if o.Cache.MaxBytes < 0 {
		return fmt.Errorf("%w: Cache.MaxBytes is %d", ErrBadOption, o.Cache.MaxBytes)
	}
	return o.checkTexts(source)
}

func (o *Options) checkTexts(source string) error {
	size := len(source)
	for _, text := range o.Headers {
		size += len(text)
	}
	if size > MaxSourceBytes {
		return fmt.Errorf("%w: the source and its headers have %d bytes, and the limit is %d", ErrBadOption, size, MaxSourceBytes)
	}
	for name, text := range o.Headers {
		if err := checkText(name, text); err != nil {
			return err
		}
	}
	if format := compiledFormat(source); format != kernel.UnknownFormat {
		return fmt.Errorf("%w: %s is compiled code (%v), not source; give it to kernel.Load or Link as a kernel.Image",
			ErrBadOption, o.fileName(), format)
	}
	return checkText(o.fileName(), source)
}

// compiledFormat reads no further than the comments that open PTX.
func compiledFormat(source string) kernel.Format {
	return kernel.Image{Code: []byte(source[:min(len(source), 4096)])}.Format()
}

func checkText(name, text string) error {
	if before, _, found := strings.Cut(text, "\x00"); found {
		return fmt.Errorf("%w: %s has a NUL byte in line %d; is it saved as UTF-16?", ErrBadOption, name, 1+strings.Count(before, "\n"))
	}
	return nil
}

// withoutBOM drops the byte-order mark that some editors write, which NVIDIA's tools take for a token.
func withoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

func (c *compiler) newRequest(source string, o *Options) (*request, error) {
	arch, output, err := c.target(cmp.Or(o.Arch, c.archs[0]), o.Output)
	if err != nil {
		return nil, err
	}
	r := &request{
		fileName:    o.fileName(),
		source:      withoutBOM(source),
		headerNames: slices.Sorted(maps.Keys(o.Headers)),
		names:       slices.Compact(slices.Sorted(slices.Values(o.Names))),
		headerUse:   o.StandardHeaders,
		userDirs:    slices.Clone(o.IncludeDirs),
		output:      output,
	}
	for _, name := range r.headerNames {
		r.headerTexts = append(r.headerTexts, withoutBOM(o.Headers[name]))
	}
	target := string(arch)
	if output != Cubin {
		target = strings.Replace(target, "sm_", "compute_", 1)
	}
	r.flags = slices.Concat(
		[]string{"--gpu-architecture=" + target},
		when(o.Output == LTOIR, "-dlto"),
		when(o.Relocatable || o.Output == LTOIR, "--relocatable-device-code=true"),
		when(o.Debug, "--device-debug"),
		when(o.LineInfo && !o.Debug, "--generate-line-info"),
		when(o.FastMath, "--use_fast_math"),
	)
	for _, name := range slices.Sorted(maps.Keys(o.Defines)) {
		r.flags = append(r.flags, "--define-macro="+name+"="+o.Defines[name])
	}
	r.flags = slices.Concat(r.flags, includeFlags(o.IncludeDirs), o.Flags, includeFlags(c.headers.dirs))
	return r, nil
}

func when(on bool, flags ...string) []string {
	if on {
		return flags
	}
	return nil
}

func includeFlags(dirs []string) (flags []string) {
	for _, dir := range dirs {
		flags = append(flags, "--include-path="+dir)
	}
	return flags
}
