package starter

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/internal/testing/testenv"
)

var versionLine = regexp.MustCompile(`(?m)^  (version:|#   ).*$`)

func versionOf(t *testing.T, header, library string) string {
	t.Helper()
	text, err := Overlay(Options{Header: header, Libraries: []string{library}, Package: "x"})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(versionLine.FindAllString(string(text), -1), "\n")
}

func TestTheVersionFunction(t *testing.T) {
	const (
		common = "typedef enum { FOO_OK } fooStatus; typedef enum { MAJOR, MINOR } part; fooStatus fooA(void), fooB(void);\n"
		stated = "#define FOO_MAJOR 4\n#define FOO_MINOR 2\n"
	)
	for name, c := range map[string]struct{ header, want string }{
		"none":        {stated, ""},
		"one number":  {stated + "fooStatus fooGetVersion(int *v);", "  version: fooGetVersion"},
		"two numbers": {stated + "fooStatus fooVersion(int *major, int *minor);", "  version: fooVersion"},
		"the result":  {stated + "unsigned long fooGetVersion(void);", "  version: fooGetVersion"},
		"a property needs no unpacking": {
			stated + "fooStatus fooGetVersion(int *v); fooStatus fooGetProperty(part p, int *v);",
			"  version: fooGetProperty",
		},
		"it needs a handle":             {stated + "fooStatus fooGetVersion(struct h *handle, int *v);", ""},
		"the version of something else": {stated + "fooStatus fooGetDriverVersion(int *v);", "  #   fooGetDriverVersion"},
		"nothing to compare it with":    {"fooStatus fooGetVersion(int *v);", "  #   fooGetVersion"},
		"a property of something else": {
			stated + "typedef enum { COLOR, SIZE } key; fooStatus fooGetProperty(key k, int *v);",
			"",
		},
	} {
		path := filepath.Join(t.TempDir(), "foo.h")
		if err := os.WriteFile(path, []byte(common+c.header), 0o666); err != nil {
			t.Fatal(err)
		}
		if d := cmp.Diff(c.want, versionOf(t, path, "libfoo.so")); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}

func TestTheVersionFunctionsOfRealLibraries(t *testing.T) {
	testenv.Slow(t)
	for _, c := range []struct{ header, library, want string }{
		{"cublasLt.h", "libcublasLt.so.13", "  version: cublasLtGetProperty"},
		{"cusolverDn.h", "libcusolver.so.12", "  version: cusolverGetProperty"},
		{"cufile.h", "libcufile.so.0", "  version: cuFileGetVersion"},
		{"cuda_runtime_api.h", "libcudart.so.13", "  #   cudaDriverGetVersion\n  #   cudaRuntimeGetVersion"},
		{"nvml.h", "libnvidia-ml.so.1", "  #   nvmlSystemGetCudaDriverVersion\n  #   nvmlSystemGetCudaDriverVersion_v2"},
	} {
		header := filepath.Join(testenv.Include(t, "13.2"), c.header)
		if d := cmp.Diff(c.want, versionOf(t, header, c.library)); d != "" {
			t.Errorf("%s: %s", c.header, d)
		}
	}
}
