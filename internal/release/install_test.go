//go:build linux

package release

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/doclinks"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

const tag = "v0.1.0"

// publish commits the tree as it is now to a repository of its own, and returns that and the environment in which
// the go command takes the module from there. The dependencies come from the module cache, so no network is used.
func publish(t *testing.T) (repository string, env []string) {
	t.Helper()
	repository, root := t.TempDir(), testenv.Root()
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root)
		switch left := strings.HasPrefix(name, "/.") || name == "/dist"; {
		case err != nil:
			return err
		case left && entry.IsDir():
			return fs.SkipDir
		case left || !entry.Type().IsRegular() && !entry.IsDir():
			return nil
		case entry.IsDir():
			return os.MkdirAll(repository+name, 0o777)
		}
		text, err := os.ReadFile(path)
		must(t, err)
		return os.WriteFile(repository+name, text, 0o777)
	}))
	testenv.Run(t, root, nil, "go", "mod", "download")
	testenv.Run(t, root, nil, "go", "mod", "graph") // fetches the go.mod files of the dependencies' dependencies
	env = []string{
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + strings.TrimSuffix(module, "/"),
		"GOPRIVATE=" + module, "GONOPROXY=" + module, "GOSUMDB=off", "GOFLAGS=-modcacherw " + testenv.GoFlags(), "GOWORK=off", "GOTOOLCHAIN=local",
		"GOPROXY=file://" + strings.TrimSpace(testenv.Run(t, root, nil, "go", "env", "GOMODCACHE")) + "/cache/download", "GOMODCACHE=" + t.TempDir(),
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "Release"}, {"tag", tag}} {
		testenv.Run(t, repository, env, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	return repository, env
}

// generatesInAnEmptyFolder runs an installed cudagen with no program on its path, so with neither Go nor a C compiler.
func generatesInAnEmptyFolder(t *testing.T, cudagen string) {
	t.Helper()
	dir, bare := t.TempDir(), []string{"PATH=", "CUDAGEN_TOOLKIT="}
	if got := testenv.Run(t, dir, bare, cudagen, "--version"); got != "cudagen version "+tag+"\n" {
		t.Errorf("--version prints %q", got)
	}
	log := testenv.Run(t, dir, bare, cudagen, "generate", "--fresh", "--toolkit", testenv.Toolkit(t, "13.0"))
	// cu has 449, and 3 of cudaProfiler.h. This toolkit lacks NCCL and NVML.
	if !strings.Contains(log, "\ncu: 452 functions") || strings.Count(log, " functions, ") != 16 {
		t.Errorf("generate prints:\n%s", log)
	}
	testenv.Run(t, dir, nil, "go", "mod", "init", "example.com/user")
	testenv.Run(t, dir, []string{"CGO_ENABLED=0", "GOFLAGS=" + testenv.GoFlags()}, "go", "build",
		"./bindings/cu", "./bindings/cufft", "./bindings/cufile", "./bindings/nv...") // the others are like these, and slow to build
}

// callsTheCompiler runs the commands that call C.
func callsTheCompiler(t *testing.T, cudagen string) {
	t.Helper()
	dir := t.TempDir()
	env := append(testenv.CompilerEnv(testenv.Toolkit(t, "runtime-13.0")), "PATH=", "CUDAGEN_CACHE=off")
	must(t, os.WriteFile(filepath.Join(dir, "fill.cu"), []byte("__global__ void fill(float *x) { *x = 1; }"), 0o666))
	testenv.Run(t, dir, env, cudagen, "kernels", "--package", "fill", "--out", ".", "fill.cu")
	source, err := os.ReadFile(filepath.Join(dir, "kernels_gen.go"))
	if err != nil || !strings.Contains(string(source), ") Fill(") {
		t.Errorf("kernels wrote %v:\n%s", err, source)
	}
	doctor := exec.CommandContext(t.Context(), cudagen, "doctor")
	doctor.Env = env
	report, _ := doctor.CombinedOutput() // it fails without a GPU
	if !regexp.MustCompile(`(?m)^ok +NVRTC +13\.0`).Match(report) {
		t.Errorf("doctor prints:\n%s", report)
	}
}

// hasNoDeadLink follows every link of every page in an unpacked archive, to its file and its heading.
func hasNoDeadLink(t *testing.T, archive fs.FS) {
	t.Helper()
	must(t, fs.WalkDir(archive, ".", func(path string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == "licenses": // other projects wrote these
			return fs.SkipDir
		case filepath.Ext(path) != ".md":
			return nil
		}
		dead, err := doclinks.Dead(archive, path)
		for _, link := range dead {
			t.Errorf("%s; scripts/dist.sh must pack what the manual links to", link)
		}
		return err
	}))
}

func TestInstalling(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	repository, env := publish(t)

	t.Run("go install with no C compiler", func(t *testing.T) {
		bin := t.TempDir()
		testenv.Run(t, bin, append(env, "GOBIN="+bin, "CGO_ENABLED=0"), "go", "install", module+"cmd/cudagen@latest")
		generatesInAnEmptyFolder(t, filepath.Join(bin, "cudagen"))
		callsTheCompiler(t, filepath.Join(bin, "cudagen"))
	})

	t.Run("the archive", func(t *testing.T) {
		dir, name := t.TempDir(), "cudagen-"+tag+"-linux-"+runtime.GOARCH
		testenv.Run(t, repository, env, "bash", "scripts/dist.sh", dir)
		testenv.Run(t, dir, nil, "tar", "-xf", name+".tar.gz")
		t.Run("its program", func(t *testing.T) { generatesInAnEmptyFolder(t, filepath.Join(dir, name, "cudagen")) })
		t.Run("its manual", func(t *testing.T) { hasNoDeadLink(t, os.DirFS(filepath.Join(dir, name))) })
		for _, file := range []string{"LICENSE", "README.md", "docs/overlays.md", "spec/api/cu.txt", "licenses/modernc.org/cc/v4/LICENSE"} {
			_, err := os.Stat(filepath.Join(dir, name, file))
			must(t, err)
		}
	})

	t.Run("a program that imports the wrappers", func(t *testing.T) {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/program")))
		testenv.Run(t, dir, env, "go", "mod", "init", "example.com/user")
		testenv.Run(t, dir, env, "go", "get", ".")
		testenv.Run(t, dir, append(env, "CGO_ENABLED=1"), "go", "build")
		for line := range strings.Lines(testenv.Run(t, dir, env, "go", "version", "-m", "user")) {
			if dep, ok := strings.CutPrefix(line, "\tdep\t"); ok && !strings.HasPrefix(dep, strings.TrimSuffix(module, "/")+"\t") && !strings.HasPrefix(dep, "golang.org/x/sys\t") {
				t.Errorf("the program holds %s", dep)
			}
		}
		// The variable hides the driver of a machine that has one.
		out := testenv.Run(t, dir, []string{"CUDAGEN_CU_LIBRARY=" + t.TempDir()}, filepath.Join(dir, "user"))
		if !strings.HasPrefix(out, "started\nno GPU: ") || !strings.Contains(out, "libcuda.so.1") {
			t.Errorf("the program prints:\n%s", out)
		}
	})
}
