package gen

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/internal/testing/testenv"
)

// conda and pip ship crt/host_defines.h apart from the headers that include it.
func TestAToolkitWithoutCrtUpgradesWhatItCan(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	toolkit := derive(t, testenv.Include(t, "13.2"), "CUDA_VERSION 13020", "CUDA_VERSION 13030")
	p := newProject(t, true)
	p.forgetAfter("13.2")
	var log strings.Builder
	result, err := Generate(Options{Spec: filepath.Join(p.root, "spec"), Toolkits: []string{toolkit}, Log: &log})
	p.must(err)
	var upgraded []string
	for _, r := range result.Upgrades {
		pkg, _, _ := strings.Cut(r.String(), ": 13.2")
		upgraded = append(upgraded, pkg)
	}
	slices.Sort(upgraded)
	// cuFile and NVML need nothing of the runtime's.
	if d := cmp.Diff([]string{"cu", "cufile", "nvfatbin", "nvjitlink", "nvml", "nvrtc", "nvtx"}, upgraded); d != "" {
		t.Errorf("upgraded (-want +got):\n%s", d)
	}
	for _, pkg := range []string{"cublas", "cublaslt", "cudart", "cudatypes", "cufft", "curand", "cusolver", "cusparse", "nvjpeg"} {
		if !strings.Contains(log.String(), "crt/host_defines.h for "+pkg+",") {
			t.Errorf("it does not say that it skips %s", pkg)
		}
		if !strings.Contains(log.String(), "\n"+pkg+": ") {
			t.Errorf("%s was not generated from its record", pkg)
		}
	}
}
