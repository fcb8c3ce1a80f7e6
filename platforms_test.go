package cudagen_test

import (
	"debug/elf"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/gen/rtcopy"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestInAStaticBuildTheFirstCallGivesANamedError(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const want = "true true true true true\ncu: this build cannot call C: " +
		"it needs Linux on amd64 or arm64, or Windows on amd64, and no build tag cudagen_static\n"
	program := filepath.Join(t.TempDir(), "firstcall.exe")
	testenv.Run(t, "", []string{"CGO_ENABLED=0"}, "go", "build", "-tags=cudagen_static", "-o", program, "./testdata/firstcall")
	if got := testenv.Run(t, "", nil, program); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if runtime.GOOS != "linux" {
		return
	}
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error("the program is linked dynamically")
	}
}

func TestWithoutCgoATestOnTheFakeSkipsAndSaysWhy(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env := []string{"CGO_ENABLED=0", "CUDAGEN_TEST_FAKE="}
	out := testenv.Run(t, "", env, "go", "test", "-v", "-run=^TestResetExcusesWhatItDestroys$", "./wrappers/cudatest")
	if !strings.Contains(out, "--- SKIP") || !strings.Contains(out, "it needs CGO_ENABLED=1 and a C compiler") {
		t.Errorf("the test prints:\n%s", out)
	}
}

func TestCopiesOfTheRuntimeAskForThePuregoThatIsTested(t *testing.T) {
	got := testenv.Run(t, "", nil, "go", "list", "-m", "-f={{.Version}}", rtcopy.Purego)
	if got != rtcopy.PuregoVersion+"\n" {
		t.Errorf("go.mod has %s, and rtcopy %s", got, rtcopy.PuregoVersion)
	}
}

func TestAProgramBuildsForMacOS(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	// On a Mac cgo is on by default; the bindings must still take the path without it.
	env := []string{"GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=1"}
	if cgo := testenv.Run(t, "", env, "go", "list", "-f", "{{range .CgoFiles}}{{.}} {{end}}", "./bindings/...", "./internal/rt"); cgo != "" {
		t.Errorf("these would be compiled with cgo: %s", cgo)
	}
	testenv.Run(t, "", append(env, "CGO_ENABLED=0"), "go", "build", "-o", filepath.Join(t.TempDir(), "firstcall"), "./testdata/firstcall")
}

func TestTheWrappersBuildWhereAnIntHas32Bits(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Run(t, "", []string{"GOOS=linux", "GOARCH=386", "CGO_ENABLED=0"}, "go", "build", "./wrappers/...")
}

func TestImportingLoadsAndStartsNothing(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	t.Parallel()
	toolkit := testenv.Toolkit(t, "runtime-13.0")
	env := []string{"CUDA_HOME=" + toolkit, "NVTX_INJECTION64_PATH=" + filepath.Join(toolkit, "lib", "libnvJitLink.so.13")}
	if got, want := testenv.Run(t, "", env, "go", "run", "./testdata/imports"), "1 \"\"\n1 \"/libnvrtc.so\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
