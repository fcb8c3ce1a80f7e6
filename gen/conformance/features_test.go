package conformance

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cudagen/cudagen/internal/testing/gccview"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A feature is an archive in testdata/features. It has a header, and may have more headers, lines for the overlay,
// a C library, and statements that test the bindings against that.
type feature struct {
	name  string
	parts map[string]string
}

// readFeatures also writes their headers into dir.
func readFeatures(t *testing.T, dir string) (features []feature) {
	t.Helper()
	paths, err := filepath.Glob(inTree(t, "gen/conformance/testdata/features/*.txtar"))
	must(t, err)
	for _, path := range paths {
		f := feature{strings.TrimSuffix(filepath.Base(path), ".txtar"), map[string]string{}}
		for _, file := range txtar.Parse([]byte(read(t, path))).Files {
			if f.parts[file.Name] = string(file.Data); strings.HasSuffix(file.Name, ".h") {
				write(t, filepath.Join(dir, file.Name), string(file.Data))
			}
		}
		write(t, filepath.Join(dir, f.name+".h"), f.parts["header"])
		features = append(features, f)
	}
	return features
}

// bind generates the package lib in out, from headers in dir.
func bind(t testing.TB, dir, out, rules string, headers ...string) string {
	t.Helper()
	overlay := "version: 1\npackage: lib\nlibrary: {linux: [lib.so]}\nnames: {strip: [LIB_, lib]}\nheaders: [" + strings.Join(headers, ", ") + "]\n"
	generate(t, write(t, filepath.Join(t.TempDir(), "lib.yaml"), overlay+rules), dir, out)
	return filepath.Join(out, "lib")
}

// boilerplate is what every file, or every function, has.
var boilerplate = regexp.MustCompile(`(?ms)\A.*?^package lib\n|^import \(.*?^\)\n|^import [^\n]*\n|^\tentry := .*?^\t}\n`)

// excerpt returns what is particular to a package.
func excerpt(t *testing.T, dir string) string {
	t.Helper()
	files, err := os.ReadDir(dir)
	must(t, err)
	var b strings.Builder
	for _, f := range files {
		text := read(t, filepath.Join(dir, f.Name()))
		if formatted, err := format.Source([]byte(text)); err != nil || string(formatted) != text {
			t.Errorf("%s is not as gofmt would have it: %v", filepath.Join(dir, f.Name()), err)
		}
		if _, unbound, ok := strings.Cut(text, "// # Not bound\n//\n"); ok {
			b.WriteString("== not bound\n" + strings.TrimSuffix(unbound, "package lib\n"))
		} else if f.Name() != "doc_gen.go" && !strings.HasPrefix(f.Name(), "rt_") {
			b.WriteString("== " + f.Name() + "\n" + boilerplate.ReplaceAllString(text, ""))
		}
	}
	return regexp.MustCompile(`\n\n+`).ReplaceAllString(b.String(), "\n")
}

func TestFeaturesGiveGoldenOutputThatCompiles(t *testing.T) {
	t.Parallel()
	dir, module := t.TempDir(), newModule(t)
	for _, f := range readFeatures(t, dir) {
		got, golden := excerpt(t, bind(t, dir, filepath.Join(module, f.name), f.parts["overlay"], f.name+".h")), "testdata/features/"+f.name+".golden"
		if *update {
			write(t, golden, got)
		}
		if diff := cmp.Diff(read(t, golden), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", golden, diff)
		}
	}
	if !testing.Short() {
		goTool(t, module, []string{"CGO_ENABLED=0"}, "build", "./...")
	}
}

const testPreamble = `package lib

import ("errors"; "fmt"; "runtime"; "strings"; "sync"; "testing")

var _, _, _ = errors.Is, runtime.GC, sync.OnceFunc

func want(t *testing.T, text string, values ...any) {
	t.Helper()
	if got := strings.TrimSuffix(fmt.Sprintln(values...), "\n"); got != text {
		t.Errorf("got %s, want %s", got, text)
	}
}

func ok[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
`

// runAgainstC compiles source as the library, and runs tests in the generated package pkg, with cgo and without.
// GOOS, GOARCH and CC reach both, so with an emulator in CUDAGEN_TEST_EXEC it serves another platform.
func runAgainstC(t *testing.T, pkg, source, tests string) {
	t.Helper()
	library := filepath.Join(filepath.Dir(source), "lib.so")
	testenv.CC(t, "-shared", "-fPIC", "-O1", "-w", "-o", library, source)
	write(t, filepath.Join(pkg, "lib_test.go"), testPreamble+tests)
	for _, backEnd := range []string{"CGO_ENABLED=0", "CGO_ENABLED=1"} {
		out := goTool(t, pkg, []string{"CUDAGEN_LIB_LIBRARY=" + library, backEnd},
			"test", "-v", "-count=1", "-vet=all", "-exec="+os.Getenv("CUDAGEN_TEST_EXEC"))
		if ran, want := strings.Count(out, "--- PASS"), strings.Count(tests, "func Test"); ran != want {
			t.Errorf("with %s, %d of %d tests passed:\n%s", backEnd, ran, want, out)
		}
	}
}

// All features go into one package, because each use of cgo takes seconds to build.
func TestFeaturesWorkAgainstC(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	var (
		headers, paths        []string
		rules, library, tests string
	)
	for _, f := range readFeatures(t, dir) {
		headers, paths = append(headers, f.name+".h"), append(paths, filepath.Join(dir, f.name+".h"))
		rules, library = rules+f.parts["overlay"], library+fmt.Sprintf("#include %q\n", f.name+".h")+f.parts["library"]
		if f.parts["test"] != "" {
			tests += fmt.Sprintf("func Test_%s(t *testing.T) {\n%s}\n", f.name, f.parts["test"])
		}
	}
	pkg := bind(t, dir, newModule(t), rules, headers...)
	runAgainstC(t, pkg, write(t, filepath.Join(dir, "lib.c"), library), tests)

	// The judge does not read names outside ASCII.
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "text.h" })
	j := newJudge(t, pkg)
	j.hear(t, "", gccview.Read(t, gccview.Input{Headers: paths, Files: []string{"more_api.h"}}))
	j.report(t)
}
