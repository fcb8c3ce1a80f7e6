package conformance

import (
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/gccview"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestAllOfCuBLAS(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	module, include := newModule(t), testenv.Include(t, "cublas-13.0")
	generate(t, "testdata/cublas/cublas.yaml", testenv.Toolkit(t, "cublas-13.0"), module)
	write(t, filepath.Join(module, "use.go"), read(t, "testdata/cublas/use.go"))
	goTool(t, module, nil, "build", "./...")
	goTool(t, module, nil, "vet", "./...")

	h := gccview.Read(t, gccview.Input{
		Headers: []string{filepath.Join(include, "cublas_v2.h")}, Files: []string{"cublas_api.h"}, Flags: []string{"-I", include},
	})
	j := newJudge(t, filepath.Join(module, "cublas"))
	j.hear(t, "13.0", h)
	j.report(t)
	for _, f := range h.Funcs {
		if !f.Inline && !j.functions[f.Name] {
			t.Errorf("%s is not bound: %s", f.Name, j.unbound[f.Name])
		}
	}
	if len(j.functions) < 500 {
		t.Errorf("only %d functions are bound", len(j.functions))
	}
	// Had the rule missed a device pointer, the collector would one day meet a device address.
	for _, f := range j.symbols["cublasZgemmBatched"] {
		if got := types.TypeString(f.Type(), (*types.Package).Name); !strings.Contains(got, "alpha *cublas.Double2, aarray uintptr") {
			t.Errorf("ZgemmBatched is %s", got)
		}
	}
}
