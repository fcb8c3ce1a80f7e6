package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/gen/gomod"
	"github.com/cudagen/cudagen/gen/rtcopy"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// inTree returns the path of a file of the project.
func inTree(t testing.TB, path string) string {
	t.Helper()
	if testenv.Root() == "" {
		t.Skip("needs the source tree")
	}
	return filepath.Join(testenv.Root(), path)
}

// newModule returns the folder of an empty module that knows nothing of this one, and can call C without cgo.
func newModule(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module example\n\ngo 1.25.0\n\nrequire "+rtcopy.Purego+" "+rtcopy.PuregoVersion+"\n")
	write(t, filepath.Join(dir, "go.sum"), read(t, inTree(t, "go.sum")))
	return dir
}

// goTool runs the go command. With -trimpath, the build cache serves the same source in another temporary folder.
// A full vet goes without it: cgo's cached output names the folder that was built first, and vet reads the files there.
func goTool(t testing.TB, dir string, env []string, args ...string) string {
	t.Helper()
	flags := "GOFLAGS=" + testenv.GoFlags()
	if args[0] == "vet" || slices.Contains(args, "-vet=all") {
		flags += " -trimpath=false"
	}
	return testenv.Run(t, dir, append([]string{"GOWORK=off", flags}, env...), "go", args...)
}

// generate writes the bindings for an overlay into out, from one toolkit alone.
func generate(t testing.TB, overlay, toolkit, out string) {
	t.Helper()
	place, err := gomod.Locate(out)
	must(t, err)
	withoutCgo := place.Requires(rtcopy.Purego)
	_, err = gen.Generate(gen.Options{Spec: overlay, Toolkits: []string{toolkit}, Fresh: true, Out: out, WithoutCgo: withoutCgo})
	must(t, err)
}
