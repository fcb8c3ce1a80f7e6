package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// A Release is a CUDA version as major*100 + minor: 1209 is 12.9.
type Release int

// A CompilerSet is an NVRTC, with the nvJitLink and nvFatbin that it is tested with.
type CompilerSet struct {
	Name          string // NVRTC's version, and the name of the subtest
	NVRTC, Linker Release

	compiler, linker, packer string // Toolkit names
	quick                    bool   // plain "make test" installs it
}

// nvFatbin begins with 12.4, and conda-forge has only NVRTC of 13.4, so those sets borrow from the nearest release.
var compilerSets = []CompilerSet{
	{"12.0", 1200, 1200, "runtime-12.0", "runtime-12.0", "runtime-12.4", false},
	{"12.2", 1202, 1202, "runtime-12.2", "runtime-12.2", "runtime-12.4", false},
	{"12.4", 1204, 1204, "runtime-12.4", "runtime-12.4", "runtime-12.4", false},
	{"12.9", 1209, 1209, "runtime-12.9", "runtime-12.9", "runtime-12.9", false},
	{"13.0", 1300, 1300, "runtime-13.0", "runtime-13.0", "runtime-13.0", true},
	{"13.1", 1301, 1301, "nvcc-13.1", "nvcc-13.1", "nvcc-13.1", false},
	{"13.2", 1302, 1302, "runtime-13.2", "runtime-13.2", "runtime-13.2", false},
	{"13.4", 1304, 1302, "nvrtc-13.4", "runtime-13.2", "runtime-13.2", false},
}

// EachCompiler runs test once for each CompilerSet, in a child process that loads its libraries and has the extra
// variables. With -short it keeps to 13.0.
func EachCompiler(t *testing.T, test func(t *testing.T, set CompilerSet), env ...string) {
	t.Helper()
	SkipIfEmulated(t)
	for _, set := range compilerSets {
		if testing.Short() && !set.quick {
			continue
		}
		t.Run(set.Name, func(t *testing.T) {
			if InChild(t, append(set.env(t), env...)...) {
				test(t, set)
			}
		})
	}
}

func (s CompilerSet) env(t *testing.T) (env []string) {
	t.Helper()
	for i, name := range []string{s.compiler, s.linker, s.packer} {
		env = append(env, compilerVariables[i]+"="+Toolkit(t, name))
	}
	return env
}

// NvccToolkit is the Toolkit that has nvcc, its headers and the device runtime.
const NvccToolkit = "nvcc-13.1"

// Nvcc returns the path of nvcc, and makes sure of the g++ that it runs.
func Nvcc(t testing.TB) string {
	t.Helper()
	SkipIfEmulated(t)
	if _, err := exec.LookPath("g++"); err != nil {
		Missing(t, "g++, which nvcc runs")
	}
	return filepath.Join(Toolkit(t, NvccToolkit), "bin", "nvcc")
}
