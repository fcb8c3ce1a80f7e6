package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

// formOverlays bind testdata/forms/foo.h once for each way to learn a library's version.
// The toolkits 12.0, 12.8 and 13.0 have its releases 4.2, 4.6 and 5.1. Only "toolkit" does not see those numbers.
var formOverlays = map[string]string{
	"packed": "library: {linux: [libfoo.so], version: fooVersion}\nversioned: ['_MAX$', '^FOO_INFO_SPEED$']\n" +
		"reexport: [{type: fooInfo_t, into: wrappers/info, as: Attributes, trim: Info, accessors: true}]",
	"pair":     "library: {linux: [libfoo.so], version: fooVersionPair}",
	"triple":   "library: {linux: [libfoo.so], version: fooVersionTriple}",
	"property": "library: {linux: [libfoo.so], version: fooProperty}",
	"result":   "library: {linux: [libfoo.so], version: fooVersionResult}",
	"named":    "library: {linux: ['libfoo.so.{major}']}",
	"toolkit":  "library: {linux: [libfoo.so.1], version: fooVersion}",
}

// formsModule generates the bindings into a module that has this one's requirements, and this one.
func formsModule(t *testing.T) string {
	t.Helper()
	module := t.TempDir()
	goMod := strings.Replace(read(t, inTree(t, "go.mod")), "module github.com/cudagen/cudagen", "module example", 1)
	goMod += fmt.Sprintf("require %[1]s v0.0.0\nreplace %[1]s => %q\n", "github.com/cudagen/cudagen", testenv.Root())
	write(t, filepath.Join(module, "go.mod"), goMod)
	write(t, filepath.Join(module, "go.sum"), read(t, inTree(t, "go.sum")))
	write(t, filepath.Join(module, "main.go"), read(t, "testdata/forms/main.go"))
	write(t, filepath.Join(module, "choice.go"), strings.TrimPrefix(read(t, "forms_choice.go"), "//go:build ignore"))
	write(t, filepath.Join(module, "wrappers/info/info.go"), read(t, "testdata/forms/info.go"))
	for name, keys := range formOverlays {
		if name != "toolkit" {
			keys += "\ndefines: [OWN_VERSION]"
		}
		write(t, filepath.Join(module, "spec", name+".yaml"), "version: 1\npackage: "+name+"\nheaders: [foo.h]\n"+
			"names: {strip: [FOO_, foo]}\nstatus: {type: fooStatus_t, ok: FOO_SUCCESS}\n"+keys+"\n")
		use := strings.ReplaceAll(read(t, "testdata/forms/use.go"), "PACKAGE", name)
		write(t, filepath.Join(module, name+".go"), use)
	}
	for i, version := range []string{"12.0", "12.8", "13.0"} {
		text := strings.ReplaceAll(read(t, "testdata/forms/foo.h"), "RELEASE", fmt.Sprint(i+1))
		toolkit := filepath.Dir(write(t, filepath.Join(t.TempDir(), "foo.h"), text))
		_, err := gen.Generate(gen.Options{
			Spec: filepath.Join(module, "spec"), Toolkits: []string{version + "=" + toolkit}, WithoutCgo: true,
		})
		must(t, err)
	}
	return module
}

func TestAFormReachesOnlyALibraryThatHasIt(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("the libraries have Linux's names")
	}
	testenv.SkipIfEmulated(t)
	t.Parallel()
	const (
		another = "PKG: fooPrefetch has another form in FILE (version %s); use "
		first   = "[Prefetch Get]\n" + another + "PKG.Prefetch in place of PKG.PrefetchIn12_8"
		second  = "[PrefetchIn12_8 Get]\n" + another + "PKG.PrefetchIn12_8 in place of PKG.Prefetch"
		third   = "[PrefetchIn12_8 GetIn13_0]\n" + another + "PKG.PrefetchIn12_8 in place of PKG.Prefetch"
		either  = "[Get]\nPKG: fooPrefetch differs between %s and %s, and FILE (version %s) may have either form; %s"
		unknown = "[]\nPKG: fooPrefetch differs between releases, and the version of FILE cannot be learnt; %s" +
			"load it from a file with the whole version in its name"
		failed  = "fooVersion gives none that is numbered like the recorded ones, so "
		unasked = "name its version function as library.version in the overlay, or "
		refused = "0 packed: FOO_INFO_%s "
	)
	f := fmt.Sprintf
	tests := []struct {
		use     string
		release int
		file    string
		reports string
		want    string
	}{
		{"packed", 1, "libfoo.so", "4200 0.0.0", f(first, "4.2.0")},
		{"packed", 2, "libfoo.so", "4600 0.0.0", f(second, "4.6.0")},
		{"packed", 3, "libfoo.so", "5100 0.0.0", f(third, "5.1.0")},
		{"pair", 3, "libfoo.so", "0 5.1.0", f(third, "5.1")},
		{"triple", 1, "libfoo.so", "0 4.2.9", f(first, "4.2.9")},
		{"property", 2, "libfoo.so", "0 4.6.1", f(second, "4.6.1")},
		{"result", 3, "libfoo.so", "5103 0.0.0", f(third, "5.1.3")},
		{"named", 1, "libfoo.so.4.2.0.17", "", f(first, "4.2.0")},
		{"named", 3, "libfoo.so.5", "", f(third, "5")},
		{"toolkit", 1, "libfoo.so.1", "12000 0.0.0", f(first, "12.0")},
		{"toolkit", 3, "libfoo.so.1", "13020 0.0.0", f(third, "13.2")},

		// Versions that are not recorded.
		{"packed", 1, "libfoo.so", "3900 0.0.0", f(first, "3.9.0")},
		{"packed", 2, "libfoo.so", "4900 0.0.0", f(second, "4.9.0")},
		{"packed", 3, "libfoo.so", "5000 0.0.0", f(third, "5.0.0")},
		{"toolkit", 3, "libfoo.so.1", "99000 0.0.0", f(third, "99.0")},
		{"packed", 2, "libfoo.so", "4400 0.0.0", f(either, "version 4.2.0", "version 4.6.0", "4.4.0",
			"record the headers of version 4.4.0 with cudagen generate --toolkit")},
		{"toolkit", 2, "libfoo.so.1", "12040 0.0.0", f(either, "CUDA 12.0", "CUDA 12.8", "12.4",
			"record the headers of CUDA 12.4 with cudagen generate --toolkit")},

		// The library's word counts before its name, which serves if it has none.
		{"packed", 3, "libfoo.so.4.2.0", "5100 0.0.0", f(third, "5.1.0")},
		{"packed", 3, "libfoo.so.5.1.0", "", f(third, "5.1.0")},

		// No version, too little of one, or a number that is none.
		{"named", 3, "libfoo.so", "", f(unknown, unasked)},
		{"packed", 3, "libfoo.so", "", f(unknown, failed)},
		{"packed", 3, "libfoo.so", "5 0.0.0", f(unknown, failed)},
		{"toolkit", 3, "libfoo.so.1", "", f(unknown, failed)},
		{"toolkit", 1, "libfoo.so.580.65.06", "", f(unknown, failed)},
		{"toolkit", 3, "libfoo.so.5.1.0", "5100 0.0.0", f(unknown, failed)},
		{"named", 2, "libfoo.so.4", "", f(either, "version 4.2.0", "version 4.6.0", "4",
			"too little of its version is known, so load it from a file with the whole version in its name")},

		// One program for both forms.
		{"choice", 1, "libfoo.so", "4200 0.0.0", "<nil>"},
		{"choice", 3, "libfoo.so", "5100 0.0.0", "<nil>"},

		// Speed is renumbered, and Heat takes its number.
		{"attributes", 1, "libfoo.so", "4200 0.0.0", "10 <nil>\n20 <nil>\n" + f(refused, "HEAT") +
			"is not in FILE (version 4.2.0) in any form that these bindings have"},
		{"attributes", 3, "libfoo.so", "5100 0.0.0", "10 <nil>\n20 <nil>\n30 <nil>"},
		{"attributes", 3, "libfoo.so", "", "10 <nil>\n" +
			f(refused, "SPEED") + "differs between releases, and the version of FILE cannot be learnt; " + failed +
			"load it from a file with the whole version in its name\n" +
			f(refused, "HEAT") + "differs between releases, and the version of FILE cannot be learnt; " + failed +
			"load it from a file with the whole version in its name"},
	}

	module, libraries := formsModule(t), t.TempDir()
	for _, release := range []string{"1", "2", "3"} {
		library := filepath.Join(libraries, release)
		testenv.CC(t, "-shared", "-fPIC", "-DRELEASE="+release, "-o", library, "testdata/forms/foo.c")
	}
	for _, cgo := range []string{"CGO_ENABLED=1", "CGO_ENABLED=0"} {
		program := filepath.Join(t.TempDir(), "forms")
		goTool(t, module, []string{cgo}, "build", "-o", program, ".")
		for _, tt := range tests {
			// The name that counts is the real one, behind any link.
			dir, err := filepath.EvalSymlinks(t.TempDir())
			must(t, err)
			file := write(t, filepath.Join(dir, tt.file), read(t, filepath.Join(libraries, fmt.Sprint(tt.release))))
			link := filepath.Join(dir, "link.so.7")
			must(t, os.Symlink(file, link))
			pkg := strings.NewReplacer("attributes", "packed", "choice", "packed").Replace(tt.use)
			env := []string{"CUDAGEN_" + strings.ToUpper(pkg) + "_LIBRARY=" + link, "FOO_REPORTS=" + tt.reports}
			want := strings.NewReplacer("PKG", pkg, "FILE", file).Replace(tt.want) + "\n"
			if got := testenv.Run(t, "", env, program, tt.use); got != want {
				t.Errorf("%s, %s on %s reporting %q:\n%swant:\n%s", cgo, tt.use, tt.file, tt.reports, got, want)
			}
		}
	}
}
