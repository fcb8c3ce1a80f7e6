package gen

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/gen/starter"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

// These libraries have version macros, counts and layouts that change with each release.
func TestOtherLibrariesUpgradeWithNoEdit(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := newProject(t, false)
	p.must(os.RemoveAll(filepath.Join(p.root, "spec")))
	p.must(os.CopyFS(filepath.Join(p.root, "spec"), os.DirFS("testdata/libraries")))
	p.upgrade(testenv.Toolkit(t, "12.9"))
	report := p.upgrade(testenv.Toolkit(t, "13.2"))
	for _, want := range []string{
		"cublas: 12.9 (version 12.9.1) -> 13.2 (version 13.3.0)\n",
		"constant CUBLAS_VER_MAJOR: 12 -> 13 (cublas.VerMajorIn13_2)\n",
		"cufft: 12.9 (version 11.4.1) -> 13.2 (version 12.2.0)\n",
		"constant CUFFT_VERSION: 11401 -> 12200 (cufft.VersionIn13_2)\n",
		"nvml: 12.9 -> 13.2\n",
		"type nvmlGpmMetricsGet_t (nvml.GpmMetricsGetTypeIn13_2)",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	for _, c := range []struct{ file, want string }{
		{"spec/api/cufft.txt", "library 12.9 version=11.4.1 file=libcufft.so.11\nlibrary 13.2 version=12.2.0 file=libcufft.so.12\n"},
		{"spec/api/nvml.txt", "library 12.9 file=libnvidia-ml.so.1\n"},
		{"bindings/cufft/rt_procs_gen.go", `{"libcufft.so.12", "libcufft.so.11"}`},
		{"bindings/cufft/rt_procs_gen.go", `{"cufft64_12.dll", "cufft64_11.dll"}`},
		{"bindings/cufft/rt_procs_gen.go", `Units: []int{1000, 100, 1}`},
		{"bindings/cufft/doc_gen.go", "the headers of version 11.4.1 (with CUDA 12.9), 12.2.0 (with CUDA 13.2)."},
		{"bindings/cublas/rt_procs_gen.go", `Needs: "version 13.3.0 or later"`},
		{"bindings/nvml/rt_procs_gen.go", `In: []string{"GpmMetricsGet", "GpmMetricsGetIn13_2"}`},
	} {
		text, err := os.ReadFile(filepath.Join(p.root, c.file))
		p.must(err)
		if !strings.Contains(string(text), c.want) {
			t.Errorf("%s lacks %q", c.file, c.want)
		}
	}
}

// NCCL is missing because its package has no part with the headers alone.
func TestOverlaysFromInitUpgradeWithNoEdit(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	older := testenv.Toolkit(t, "12.9")
	p := newProject(t, false)
	spec := filepath.Join(p.root, "spec")
	p.must(os.RemoveAll(spec))
	p.must(os.Mkdir(spec, 0o750))
	libraries := []struct{ pkg, header, file, want string }{
		{"cudart", "cuda_runtime_api.h", "libcudart.so.12", `"libcudart.so.13", "libcudart.so.12"`},
		{"cublas", "cublas_v2.h", "libcublas.so.12", `"libcublas.so.13", "libcublas.so.12"`},
		{"cublaslt", "cublasLt.h", "libcublasLt.so.12", `"libcublasLt.so.13", "libcublasLt.so.12"`},
		{"cufft", "cufft.h", "libcufft.so.11", `"libcufft.so.12", "libcufft.so.11"`},
		{"curand", "curand.h", "libcurand.so.10", `"libcurand.so.10"`},
		{"cusparse", "cusparse.h", "libcusparse.so.12", `"libcusparse.so.12"`},
		{"cusolver", "cusolverDn.h", "libcusolver.so.11", `"libcusolver.so.12", "libcusolver.so.11"`},
		{"cudnn", "cudnn.h", "libcudnn.so.9", `"libcudnn.so.9"`},
		{"nvml", "nvml.h", "libnvidia-ml.so.1", `"libnvidia-ml.so.1"`},
		{"cufile", "cufile.h", "libcufile.so.0", `"libcufile.so.0"`},
		{"nvjpeg", "nvjpeg.h", "libnvjpeg.so.12", `"libnvjpeg.so.13", "libnvjpeg.so.12"`},
	}
	for _, lib := range libraries {
		text, err := starter.Overlay(starter.Options{
			Header: lib.header, Include: []string{older}, Libraries: []string{lib.file}, Package: lib.pkg,
		})
		p.must(err)
		p.must(os.WriteFile(filepath.Join(spec, lib.pkg+".yaml"), text, 0o600))
	}
	p.upgrade(older)
	report := p.upgrade(testenv.Toolkit(t, "13.2"))
	for _, lib := range libraries {
		if !strings.Contains("\n"+report, "\n"+lib.pkg+": 12.9 ") {
			t.Errorf("%s was not upgraded", lib.pkg)
		}
		text, err := os.ReadFile(filepath.Join(p.root, "bindings", lib.pkg, "rt_procs_gen.go"))
		p.must(err)
		if !strings.Contains(string(text), "[]string{"+lib.want+"}") {
			t.Errorf("%s does not look for %s", lib.pkg, lib.want)
		}
	}
}
