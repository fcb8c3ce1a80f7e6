package jit_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// objectsVariable names the cache through which a run's many child processes share what object compiles.
const objectsVariable = "CUDAGEN_TEST_OBJECTS"

func TestMain(m *testing.M) {
	testenv.UseCompiler()
	if os.Getenv(objectsVariable) == "" {
		dir, err := os.MkdirTemp("", "cudagen-objects-")
		if err = errors.Join(err, os.Setenv(objectsVariable, dir)); err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir) //nolint:errcheck // the tests have ended
	}
	m.Run()
}

const cuda12Variable = "CUDAGEN_TEST_CUDA12"

// The other tests use NVRTC 13.0. This one runs them all again with the libraries of 12.9.
func TestWithCUDA12(t *testing.T) {
	if os.Getenv(cuda12Variable) != "" {
		info := compiler(t)
		Equal(t, [2]int{info.Major, info.Minor}, [2]int{12, 9})
		return
	}
	testenv.Slow(t)
	env := append(testenv.CompilerEnv(testenv.Toolkit(t, "runtime-12.9")), cuda12Variable+"=1", "CUDA_HOME="+testenv.Toolkit(t, "headers-12.9"))
	testenv.Run(t, "", env, Must(os.Executable())(t))
}

// compiler skips the test if there is none.
func compiler(t testing.TB) jit.Compiler {
	t.Helper()
	testenv.SkipIfEmulated(t)
	info, err := jit.Info()
	if errors.Is(err, nvrtc.ErrLibraryNotFound) || errors.Is(err, nvrtc.ErrUnsupportedPlatform) {
		testenv.Missing(t, "NVRTC; run make toolkits")
	}
	OK(t, err)
	return info
}

func compile(t testing.TB, source string, opts jit.Options) kernel.Image {
	t.Helper()
	compiler(t)
	return Must(jit.Compile(t.Context(), source, opts))(t)
}

// storing returns a kernel that stores the value of an expression.
func storing(expression any) string {
	return fmt.Sprintf("extern \"C\" __global__ void store(int *out) { *out = %v; }\n", expression)
}

// wantStored checks the constant in the PTX of a kernel from storing.
func wantStored(t testing.TB, im kernel.Image, value int) {
	t.Helper()
	if !bytes.Contains(im.Code, fmt.Appendf(nil, ", %d;", value)) {
		t.Errorf("the kernel does not store %d:\n%s", value, im.Code)
	}
}

func wantText(t testing.TB, text, phrase string) {
	t.Helper()
	if !strings.Contains(text, phrase) {
		t.Errorf("%.1000q lacks %q", text, phrase)
	}
}

// partsOf describes an image as "cubin sm_90, PTX sm_90".
func partsOf(t testing.TB, im kernel.Image) string {
	t.Helper()
	var texts []string
	for _, p := range Must(im.Parts())(t) {
		texts = append(texts, fmt.Sprint(p.Format, " ", p.Arch))
	}
	return strings.Join(texts, ", ")
}

func write(t testing.TB, path, text string) {
	t.Helper()
	OK(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func entries(t testing.TB, c jit.Cache) []string {
	t.Helper()
	return Must(filepath.Glob(filepath.Join(c.Folder(), "*.jit")))(t)
}

// once skips a test that chooses its own NVRTC, when TestWithCUDA12 runs it a second time.
func once(t *testing.T) {
	t.Helper()
	testenv.Slow(t)
	if os.Getenv(cuda12Variable) != "" {
		t.Skip("it has run already")
	}
}

// cached compiles, and tells a hit by a mark that it first puts in the log of each entry.
func cached(t testing.TB, source string, opts jit.Options) (im kernel.Image, hit bool) {
	t.Helper()
	for _, path := range entries(t, opts.Cache) {
		lines := strings.SplitN(string(Must(os.ReadFile(path))(t)), "\n", 3)
		body := strings.Replace(lines[2], "\nlog\t\"", "\nlog\t\"!", 1)
		write(t, path, fmt.Sprintf("%s\n%x\n%s", lines[0], sha256.Sum256([]byte(body)), body))
	}
	im = compile(t, source, opts)
	return im, strings.HasPrefix(im.Log, "!")
}
