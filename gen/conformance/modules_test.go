package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

// runModule unpacks archives of testdata/modules into module, generates its spec, and runs its tests against lib.c.
func runModule(t *testing.T, module string, withoutCgo bool, archives ...string) {
	t.Helper()
	tests := 0
	for _, name := range archives {
		text := read(t, inTree(t, "gen/conformance/testdata/modules/"+name))
		tests += strings.Count(text, "\nfunc Test")
		for _, file := range txtar.Parse([]byte(text)).Files {
			write(t, filepath.Join(module, file.Name), string(file.Data))
		}
	}
	_, err := gen.Generate(gen.Options{
		Spec: filepath.Join(module, "spec"), Toolkits: []string{filepath.Join(module, "include")},
		WithoutCgo: withoutCgo,
	})
	must(t, err)

	source, library := filepath.Join(module, "include", "lib.c"), filepath.Join(module, "lib.so")
	testenv.CC(t, "-shared", "-fPIC", "-O1", "-w", "-o", library, source)
	env := []string{"CUDAGEN_LIB_LIBRARY=" + library, "CUDAGEN_PLAIN_LIBRARY=" + library, "CGO_ENABLED=1"}
	if withoutCgo {
		env = append(env, "CGO_ENABLED=0")
	}
	out := goTool(t, module, env, "test", "-mod=mod", "-v", "-count=1", "-vet=all", ".")
	if ran := strings.Count(out, "--- PASS"); ran != tests {
		t.Errorf("%d of %d tests passed:\n%s", ran, tests, out)
	}
}

func TestPackagesOfOneModuleShareTypesAndPointers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	module := newModule(t)
	runModule(t, module, false, "calls.txtar")

	build := exec.CommandContext(t.Context(), "go", "build", "./wrong")
	build.Dir = module
	build.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOFLAGS="+testenv.GoFlags())
	out, _ := build.CombinedOutput() // it must fail, as the lines show
	got := regexp.MustCompile(`wrong.go:\d+`).FindAllString(string(out), -1)
	want := []string{"wrong.go:6", "wrong.go:7", "wrong.go:8", "wrong.go:9", "wrong.go:10", "wrong.go:11"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the lines that do not compile (-want +got):\n%s\n%s", diff, out)
	}
}

func TestAModuleThatRequiresOursUsesOurTypesWithoutCgo(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	module := t.TempDir()
	const ours = "github.com/cudagen/cudagen"
	requirements := strings.Replace(read(t, inTree(t, "go.mod")), "module "+ours, "module example", 1)
	write(t, filepath.Join(module, "go.mod"),
		requirements+"\nrequire "+ours+" v0.0.0\nreplace "+ours+" => \""+filepath.ToSlash(testenv.Root())+"\"\n")
	write(t, filepath.Join(module, "go.sum"), read(t, inTree(t, "go.sum")))
	runModule(t, module, true, "calls.txtar", "ours.txtar")
}
