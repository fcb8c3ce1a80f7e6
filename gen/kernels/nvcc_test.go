package kernels

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

const program = `#include <cassert>
#include <vector>

template <class T> __global__ void scale(const T *in, T *out) { *out = 2 * *in; }
namespace { __global__ void hidden(int *p) { assert(p); } }
extern "C" __global__ void plain(const float *p) {}

int main() {
	std::vector<float> host(1);
	scale<<<1, 1>>>(host.data(), host.data());
	hidden<<<1, 1>>>(nullptr);
}`

func TestNvccGivesTheSameForms(t *testing.T) {
	useNvcc(t)
	for _, c := range forms {
		t.Run(c.name, func(t *testing.T) {
			run(t, c.source, Options{Instances: c.instances, Compiler: Nvcc}).want(t, c.want...)
		})
	}
}

func TestAWholeProgram(t *testing.T) {
	useNvcc(t)
	r := run(t, program, Options{Archs: []cuda.Arch{"sm_80", "sm_90a"}})
	r.want(t, "ScaleFloat(…, in *Buffer[float32], out *Buffer[float32])", "Hidden(…, p *Buffer[int32])", "Plain(…, p *Buffer[float32])")
	r.wantModules(t, "cubin cubin PTX")
	wantPhrases(t, r.log, "compiled with nvcc 13.1 (", "since k.cu has host code")
	wantPhrases(t, r.image, "as nvcc 13.1 compiled")
	wantPhrases(t, r.code, `{"const float*"}`, `{"const float*", "float*"}`)
}

func TestNvccMakesTheSameCodeInEveryFolder(t *testing.T) {
	useNvcc(t)
	out := t.TempDir()
	for _, check := range []bool{false, true} {
		t.Chdir(t.TempDir())
		if err := os.WriteFile("k.cu", []byte(program), 0o666); err != nil {
			t.Fatal(err)
		}
		opts := Options{Files: []string{"k.cu"}, Package: "k", Out: out, Archs: []cuda.Arch{"sm_80"}, Check: check}
		if changes, err := Generate(t.Context(), opts); err != nil || check && len(changes) > 0 {
			t.Fatal(changes, err)
		}
	}
}

func TestNVRTCIsPreferred(t *testing.T) {
	useNvcc(t)
	r := run(t, "#include <stdint.h>\n__global__ void k(uint8_t b) {}", Options{})
	wantPhrases(t, r.image, "as NVRTC 13.0 compiled")
	if r.log != "" {
		t.Errorf("the log is %q", r.log)
	}
	r = run(t, "__global__ void k(uint8_t b) {}", Options{NvccFlags: []string{"-include=stdint.h"}})
	wantPhrases(t, r.image, "as nvcc 13.1 compiled")
	wantPhrases(t, run(t, "__global__ void k(uint b) {}", Options{}).log, "since NVRTC cannot compile k.cu")
}

func TestTheErrorIsFromTheCompilerThatCouldHaveDoneIt(t *testing.T) {
	useNvcc(t)
	wantPhrases(t, run(t, "__global__ void k() { lost = 1; }", Options{}).problem, "NVRTC_ERROR_COMPILATION", `k.cu(1): error: identifier "lost"`)
	wantPhrases(t, run(t, program+"\nint broken = lost;", Options{}).problem, "nvcc failed", `k.cu(13): error: identifier "lost"`)
	wantPhrases(t, run(t, "#include <cfenv>\nint broken = lost;", Options{}).problem, `identifier "lost"`)
	wantPhrases(t, run(t, program, Options{NvccFlags: []string{"-ccbin=/absent/g++"}}).problem, "nvcc needs a C++ compiler")
}

func TestHostCodeWithoutNvcc(t *testing.T) {
	for _, source := range []string{program, "int main() {}"} {
		wantPhrases(t, run(t, source, Options{}).problem, "k.cu has host code, which needs nvcc", "CUDAGEN_NVCC")
	}
	wantPhrases(t, run(t, program, Options{NVRTCFlags: []string{"--use_fast_math"}}).problem, "has host code", "--compiler nvcc")
	wantPhrases(t, run(t, program, Options{Compiler: Nvcc, NVRTCFlags: []string{"--use_fast_math"}}).problem, "--nvrtc-flag would have no effect")
}

func TestNvccIsFound(t *testing.T) {
	home, onPath := t.TempDir(), t.TempDir()
	for _, path := range []string{filepath.Join(home, "bin", "nvcc"), filepath.Join(onPath, "nvcc")} {
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, nil, 0o777) != nil || os.WriteFile(path+".exe", nil, 0o777) != nil {
			t.Fatal("cannot write", path)
		}
	}
	t.Setenv(nvccVariable, "")
	t.Setenv("CUDA_PATH", "")
	t.Setenv("PATH", onPath)
	for variable, want := range map[string]string{home: home, onPath: onPath} { // the second has no bin
		t.Setenv("CUDA_HOME", variable)
		if got, err := findNvcc(); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("got %q and %v, want one in %s", got, err, want)
		}
	}
}

func TestTheUsersTextReachesNoShell(t *testing.T) {
	useNvcc(t)
	t.Chdir(t.TempDir())
	const odd = "a, $(touch ran) `touch ran` 'b"
	if os.Mkdir(odd, 0o777) != nil || os.WriteFile(odd+"/h.h", []byte("#define FOUND 1"), 0o666) != nil {
		t.Fatal("cannot write the header")
	}
	r := runFiles(t, files{odd + ".cu": "#include <h.h>\n__global__ void k() {}"}, Options{
		Compiler: Nvcc, IncludeDirs: []string{odd}, Defines: []string{`TEXT="` + odd + `\\"`, "SUM(a,b)=a+b"},
		Constants: []string{"Length=sizeof(TEXT)", "Sum=SUM(FOUND,2)"},
	})
	r.want(t, "Length = 32", "Sum = 3", "K(…)")
	for _, name := range []string{"my files", odd} {
		temp := filepath.Join(t.TempDir(), name)
		if err := os.Mkdir(temp, 0o777); err != nil {
			t.Fatal(err)
		}
		t.Setenv("TMPDIR", temp)
		wantCallers(t, runFiles(t, callers, Options{Compiler: Nvcc}))
	}
	if _, err := os.Stat("ran"); err == nil {
		t.Error("a shell ran the text")
	}
}

func TestNvccReadsAFileAsWindowsSavesIt(t *testing.T) {
	useNvcc(t)
	const source = "#include \"h.h\"\r\n__global__ void k(Real r) {}\r\n"
	var wide bytes.Buffer
	wide.WriteString("\xff\xfe")
	for _, c := range []byte(source) {
		wide.Write([]byte{c, 0})
	}
	for _, text := range []string{"\ufeff" + source, wide.String()} {
		runFiles(t, files{"k.cu": text, "h.h": "\ufefftypedef float Real;"}, Options{Compiler: Nvcc}).want(t, "K(…, r float32)")
	}
}

func TestThrustsKernelsAreLeftOut(t *testing.T) {
	useNvcc(t)
	run(t, `#include <thrust/device_ptr.h>
		#include <thrust/fill.h>
		__global__ void k(thrust::device_ptr<int> p) {}
		void clear(thrust::device_ptr<int> p) { thrust::fill(p, p + 4, 7); }`, Options{Archs: []cuda.Arch{"sm_80", "sm_90"}}).want(t,
		"K(…, p DevicePtrInt)", "DevicePtrInt struct { MIterator Ptr[int32] }")
}
