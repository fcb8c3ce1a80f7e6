//go:build linux || windows

package recording

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/bindings/cudart"
	"github.com/cudagen/cudagen/bindings/cudnn"
	"github.com/cudagen/cudagen/bindings/cufft"
	"github.com/cudagen/cudagen/bindings/cufile"
	"github.com/cudagen/cudagen/bindings/curand"
	"github.com/cudagen/cudagen/bindings/cusolver"
	"github.com/cudagen/cudagen/bindings/cusparse"
	"github.com/cudagen/cudagen/bindings/nccl"
	"github.com/cudagen/cudagen/bindings/nvfatbin"
	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/bindings/nvjpeg"
	"github.com/cudagen/cudagen/bindings/nvml"
	"github.com/cudagen/cudagen/bindings/nvrtc"
	"github.com/cudagen/cudagen/bindings/nvtx"
	"github.com/cudagen/cudagen/internal/testing/gccview"
	"github.com/cudagen/cudagen/spec"
)

// A subject is a package under test.
type subject struct {
	pkg      string
	prefixes []string // that its functions have in C
	setPath  func(string) error
	prepare  func() error // makes the calls that the bindings make only once
}

var subjects = []subject{
	{"cu", []string{"cu"}, cu.SetPath, cu.Load},
	{"nvrtc", []string{"nvrtc"}, nvrtc.SetPath, func() error { _ = nvrtc.CompileProgram(0, 0, []string{"x"}); return nvrtc.Load() }},
	{"nvtx", []string{"nvtx"}, nvtx.SetPath, nvtx.Load},
	{"nvjitlink", []string{"nvJitLink"}, nvjitlink.SetPath, nvjitlink.Load},
	{"nvfatbin", []string{"nvFatbin"}, nvfatbin.SetPath, nvfatbin.Load},
	{"cudart", []string{"cuda"}, cudart.SetPath, cudart.Load},
	{"cublas", []string{"cublas"}, cublas.SetPath, cublas.Load},
	{"cublaslt", []string{"cublasLt"}, cublaslt.SetPath, cublaslt.Load},
	{"cufft", []string{"cufft"}, cufft.SetPath, cufft.Load},
	{"curand", []string{"curand"}, curand.SetPath, curand.Load},
	{"cusparse", []string{"cusparse"}, cusparse.SetPath, cusparse.Load},
	{"cusolver", []string{"cusolverDn", "cusolver"}, cusolver.SetPath, cusolver.Load},
	{"cudnn", []string{"cudnn"}, cudnn.SetPath, cudnn.Load},
	{"nccl", []string{"nccl"}, nccl.SetPath, nccl.Load},
	{"nvml", []string{"nvml"}, nvml.SetPath, nvml.Load},
	{"cufile", []string{"cuFile"}, cufile.SetPath, cufile.Load},
	{"nvjpeg", []string{"nvjpeg"}, nvjpeg.SetPath, nvjpeg.Load},
}

func TestEveryPackageIsASubject(t *testing.T) {
	for _, f := range functions {
		if !slices.ContainsFunc(subjects, func(s subject) bool { return s.pkg == f.pkg }) {
			t.Fatalf("subjects lacks %s", f.pkg)
		}
	}
}

// everyToolkit names the library that has the functions of all the toolkits, each in its first form.
const everyToolkit = "all"

// toolkits names the libraries to test s with: that one, and that of each toolkit that brought a later form.
// Each also gets the newest toolkit's, which for a large library must do under -short.
func (s subject) toolkits(t *testing.T) []string {
	t.Helper()
	recorded := s.recorded(t)
	list := []string{everyToolkit, recorded[len(recorded)-1]}
	if testing.Short() && !slices.Contains(gccview.Core, s.pkg) {
		return list[1:]
	}
	for _, f := range functions {
		if since := broughtBy(f); f.pkg == s.pkg && since != "" && !slices.Contains(list, since) {
			list = append(list, since)
		}
	}
	return list
}

// fromRecord returns the first group of a pattern in the package's record, or "".
func (s subject) fromRecord(t *testing.T, pattern string) string {
	t.Helper()
	text, err := spec.FS.ReadFile("api/" + s.pkg + ".txt")
	must(t, err)
	if m := regexp.MustCompile("(?m)^" + pattern).FindSubmatch(text); m != nil {
		return string(m[1])
	}
	return ""
}

// recorded lists the toolkits that s was generated from.
func (s subject) recorded(t *testing.T) []string {
	t.Helper()
	return strings.Fields(s.fromRecord(t, `toolkits (.*)`))
}

// versionIn returns the library's own version in a toolkit.
func (s subject) versionIn(t *testing.T, toolkit string) string {
	t.Helper()
	return cmp.Or(s.fromRecord(t, `library `+regexp.QuoteMeta(toolkit)+` version=(\S+)`), toolkit)
}

var linuxOnly = regexp.MustCompile(`(?m)^func (\w+)\(.*\n\tif err = library\.LinuxOnly\(`)

// refusedHere returns the Go functions that must not reach C on this system.
// That they are the right ones is for gen/conformance to say, with this system's compiler.
func (s subject) refusedHere(t *testing.T) map[string]bool {
	t.Helper()
	if runtime.GOOS != "windows" {
		return nil
	}
	files, err := filepath.Glob("../../" + s.pkg + "/*_gen.go")
	must(t, err)
	names := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, m := range linuxOnly.FindAllSubmatch(text, -1) {
			names[string(m[1])] = true
		}
	}
	return names
}
