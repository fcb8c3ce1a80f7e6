// Package cparse reads C headers into a model, with no C compiler and nothing from the host.
//
//	lib, err := cparse.Parse(cparse.Input{
//		Headers: []string{"/usr/local/cuda/include/cuda.h"},
//		Include: []string{"/usr/local/cuda/include"},
//	})
package cparse

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"github.com/cudagen/cudagen/gen/model"
)

// expansionLimit stops macros that grow exponentially. It grows by one for each byte of the headers.
const expansionLimit = 5_000_000

// Input names the headers of one library.
type Input struct {
	Headers []string // paths, read in order
	Files   []string // patterns for the base names of included files whose declarations count too
	Include []string // folders that #include searches
	Defines []string // NAME or NAME=VALUE
}

// Parse returns what in.Headers and in.Files declare, with the types that those need from other headers.
func Parse(in Input) (*model.Library, error) {
	files := &headerFS{text: map[string][]byte{}}
	ast, err := translate(in, files)
	if files.err != nil {
		return nil, files.err
	}
	for _, header := range in.Headers { // or the next header, which needs this one, gets the blame
		if text, read := files.text[header]; read && len(bytes.TrimSpace(text)) == 0 {
			return nil, declaresNothing(header, isItComplete)
		}
	}
	if err != nil {
		return nil, files.explain(err)
	}
	c := newConverter(ast, files, func(file string) bool {
		return slices.Contains(in.Headers, file) || files.text[file] != nil &&
			slices.ContainsFunc(in.Files, func(pattern string) bool {
				ok, _ := path.Match(pattern, filepath.Base(file)) // a malformed pattern matches nothing
				return ok
			})
	})
	lib := c.convert()
	if c.err != nil {
		return nil, c.err
	}
	if !slices.ContainsFunc(lib.Decls, func(d model.Decl) bool { return d.Kind != model.KindUnbound }) {
		hint := isItComplete
		if others := files.names(in.Headers); len(others) > 0 {
			hint = fmt.Sprintf("the overlay's files are %q, and it includes %s", in.Files, strings.Join(others[:min(len(others), 20)], ", "))
		}
		return nil, declaresNothing(in.Headers[0], hint)
	}
	lib.Sort()
	return lib, nil
}

const isItComplete = "is it complete?"

func declaresNothing(header, hint string) error {
	return fmt.Errorf("%s:1: the header declares nothing that can be bound; %s", header, hint)
}

// names returns the base names of the files that were read, other than those.
func (f *headerFS) names(except []string) (names []string) {
	for file := range f.text {
		if !slices.Contains(except, file) {
			names = append(names, filepath.Base(file))
		}
	}
	slices.Sort(names)
	return names
}

// Check only runs the parser.
func Check(in Input) error {
	_, err := translate(in, &headerFS{text: map[string][]byte{}})
	return err
}

func translate(in Input, files *headerFS) (ast *cc.AST, err error) {
	// The parser panics on some malformed input, and when endless includes reach expansionLimit.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%s:1: the header cannot be parsed; does it include itself? (%v)", in.Headers[0], r)
		}
	}()
	abi, err := cc.NewABI("linux", "amd64")
	if err != nil {
		return nil, err
	}
	// The stand-ins come first, so that /usr/include as a toolkit does not bring in the host's C library.
	search := append([]string{stdDir}, in.Include...)
	cfg := &cc.Config{
		ABI: abi, FS: files, FSOnly: true,
		IncludePaths: append([]string{"@"}, search...), SysIncludePaths: search,
		Header: true, EvalAllMacros: true, UnsignedEnums: true, ABILayout: true,
		DefaultSizeT: cc.ULong, DefaultPtrdiffT: cc.Long, DefaultWcharT: cc.Int,
		ExpansionLimit: expansionLimit,
	}
	var defines strings.Builder
	for _, d := range in.Defines {
		name, value, ok := strings.Cut(d, "=")
		if !ok {
			value = "1"
		}
		fmt.Fprintf(&defines, "#define %s %s\n", name, value)
	}
	sources := []cc.Source{{Name: "<predefined>", Value: predefined + defines.String()}}
	for _, h := range in.Headers {
		text, err := files.read(h)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h, err)
		}
		cfg.ExpansionLimit += len(text)
		sources = append(sources, cc.Source{Name: h, Value: text})
	}
	return cc.Translate(cfg, sources)
}
