package jit

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// An includeSearch lists the files that a compile can depend on. NVRTC does not tell, so it follows every
// #include, whatever condition surrounds it: it may list too many files, never too few. It also lists the
// places where a header was looked for and was not, since a new file there would win.
type includeSearch struct {
	dirs     []string
	states   map[string]fileState
	scanned  map[string]bool // by real folder and name, so that cycles through ".." and links end
	realDirs map[string]string
	macros   macros
	queue    []include
	computed []include // those that name a macro; each new definition can give them another meaning
	failed   bool

	resolved map[string][]string // the files that each spelling of a header's name leads to
	marked   map[string]string   // the text of each file that opens with a byte-order mark
}

// findIncludes reports false if the result may depend on something that it cannot list.
func findIncludes(ctx context.Context, r *request) ([]fileState, bool) {
	s := searchIncludes(ctx, r)
	files := slices.SortedFunc(maps.Values(s.states), func(a, b fileState) int { return strings.Compare(a.Path, b.Path) })
	return files, !s.failed && ctx.Err() == nil
}

func searchIncludes(ctx context.Context, r *request) *includeSearch {
	flags := readFlags(r.flags)
	s := &includeSearch{
		dirs: flags.includeDirs, macros: macros{},
		states: map[string]fileState{}, scanned: map[string]bool{}, realDirs: map[string]string{},
		resolved: map[string][]string{}, marked: map[string]string{},
	}
	for _, define := range flags.defines {
		s.scan("#define "+strings.Replace(define, "=", " ", 1), ".")
	}
	for _, name := range flags.preIncludes {
		s.scan(`#include "`+name+`"`, ".")
		s.scan(`#include "`+name+`"`, folderOf(r.fileName))
	}
	s.scan(r.source, folderOf(r.fileName))
	for i, name := range r.headerNames {
		s.scan(r.headerTexts[i], folderOf(name))
	}
	for followed := map[include]bool{}; ; {
		before := len(followed)
		s.expandComputed()
		for len(s.queue) > 0 && ctx.Err() == nil {
			inc := s.queue[0]
			if s.queue = s.queue[1:]; !followed[inc] {
				followed[inc] = true
				s.follow(inc)
			}
		}
		if len(followed) == before {
			return s
		}
	}
}

// withoutHeaderBOMs returns r with each header file that NVRTC would refuse for its byte-order mark served from memory.
// It reports false if there is none whose name means only that file.
func withoutHeaderBOMs(ctx context.Context, r *request) (*request, bool) {
	s, mended := searchIncludes(ctx, r), *r
	add := func(name, text string) {
		if !slices.Contains(mended.headerNames, name) {
			mended.headerNames = append(slices.Clip(mended.headerNames), name)
			mended.headerTexts = append(slices.Clip(mended.headerTexts), text)
		}
	}
	for name, paths := range s.resolved {
		text, marked := s.marked[paths[0]]
		path, err := filepath.Abs(paths[0])
		if marked && err == nil && !slices.ContainsFunc(paths, func(p string) bool { return filepath.Clean(p) != filepath.Clean(paths[0]) }) {
			add(path, text) // under its own path, beside which it finds the headers that it includes
			add(name, `#include "`+path+"\"\n")
		}
	}
	return &mended, len(mended.headerNames) > len(r.headerNames)
}

// folderOf does not clean the path: after a symbolic link, ".." is not the step back that it seems.
func folderOf(path string) string {
	dir, _ := filepath.Split(path)
	if dir == "" {
		return "."
	}
	return dir
}

func (s *includeSearch) scan(text, dir string) {
	found := scanDirectives(text, s.macros)
	s.failed = s.failed || found.usesClock
	for _, inc := range found.includes {
		inc.from = dir
		if isHeaderName(inc.operand) {
			s.queue = append(s.queue, inc)
		}
		// A macro's value is expanded even between < and >, but a header name that is written out is not.
		if !isHeaderName(inc.operand) || inc.test {
			s.computed = append(s.computed, inc)
		}
	}
}

func (s *includeSearch) expandComputed() {
	for _, inc := range s.computed {
		operands, ok := s.macros.expand(inc.operand)
		s.failed = s.failed || !ok
		for _, inc.operand = range operands {
			if isHeaderName(inc.operand) {
				s.queue = append(s.queue, inc)
			}
		}
	}
}

// follow looks for a header where NVRTC does, in the same order.
func (s *includeSearch) follow(inc include) {
	name := inc.operand[1 : len(inc.operand)-1]
	if filepath.IsAbs(name) {
		s.visit(name)
		s.resolved[name] = []string{name}
		return
	}
	dirs := s.dirs
	if inc.operand[0] == '"' {
		dirs = slices.Concat([]string{inc.from}, dirs)
	}
	for _, dir := range dirs {
		if dir = strings.TrimSuffix(dir, "/") + "/"; s.visitIn(dir, name) {
			s.resolved[name] = append(s.resolved[name], dir+name)
			if !inc.next {
				return
			}
		}
	}
}

func (s *includeSearch) visitIn(dir, name string) bool {
	if strings.Contains(dir+name, "..") { // the compiler may resolve it by its spelling, or leave it to the system
		bySpelling := s.visit(filepath.Clean(dir + name))
		return s.visit(dir+name) && bySpelling
	}
	// One absent folder stands for every header below it, which keeps a hit quick.
	if top, _, nested := strings.Cut(name, "/"); nested {
		if state, _, ok := observe(fileState{Path: dir + top}); ok && state.Content == absent {
			s.states[state.Path] = state
			return false
		}
	}
	return s.visit(dir + name)
}

// visit records what is at path, scans it if it is a new file, and reports whether it is a file.
func (s *includeSearch) visit(path string) bool {
	state, seen := s.states[path]
	var text []byte
	if !seen {
		var ok bool
		state, text, ok = observe(fileState{Path: path})
		s.states[path], s.failed = state, s.failed || !ok
	}
	if len(text) > 0 {
		dir, clean := folderOf(path), withoutBOM(string(text))
		if len(clean) < len(text) {
			s.marked[path] = clean
		}
		if _, ok := s.realDirs[dir]; !ok {
			resolved, err := filepath.EvalSymlinks(dir)
			s.realDirs[dir], s.failed = resolved, s.failed || err != nil
		}
		if id := filepath.Join(s.realDirs[dir], filepath.Base(path)); !s.scanned[id] {
			s.scanned[id] = true
			s.scan(clean, dir)
		}
	}
	return state.Content != absent && state.Content != folder
}
