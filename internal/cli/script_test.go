package cli

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cudagen": func() {
		if err := restrict(os.Getenv("RESTRICT")); err != nil {
			panic(err)
		}
		os.Exit(Run(Root()))
	}})
}

// Each script starts with the files of testdata/demo.txtar: the overlay of a small library, and two toolkits of it.
func TestScripts(t *testing.T) {
	demo, err := txtar.ParseFile("testdata/demo.txtar")
	if err != nil {
		t.Fatal(err)
	}
	goEnv := strings.Split(testenv.Run(t, "", nil, "go", "env", "GOCACHE", "GOROOT"), "\n")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true, UpdateScripts: os.Getenv("CUDAGEN_UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOCACHE", goEnv[0])
			env.Setenv("GOROOT", goEnv[1])
			env.Setenv("GOPROXY", "off")
			env.Setenv("GOFLAGS", testenv.GoFlags())
			env.Setenv("CHECKOUT", testenv.Root())
			env.Values[snapshotKey{}] = &map[string]string{}
			return txtar.Write(demo, env.WorkDir)
		},
		Condition: func(name string) (bool, error) {
			toolkit, ok := strings.CutPrefix(name, "toolkit:")
			if !ok {
				return false, errors.New("unknown condition")
			}
			// In CI the script goes on, and fails.
			_, err := os.Stat(filepath.Join(testenv.Root(), ".toolkits", toolkit, "targets"))
			return err == nil || os.Getenv("CI") != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "snapshot": snapshot, "unchanged": unchanged, "same": same, "replace": replace, "cut": cut, "saveas": saveAs,
		},
	})
}

// exits CODE ARG... runs cudagen. If it is to fail, it must also leave every file as it was.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	before, code := readTree(ts, "."), 0
	var exit *exec.ExitError
	if err := ts.Exec("cudagen", args[1:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine 1 ") {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if code != 0 {
		compareTrees(ts, before, readTree(ts, "."))
	}
}

type snapshotKey struct{}

// snapshot notes the files of the work folder, for unchanged.
func snapshot(ts *testscript.TestScript, _ bool, _ []string) {
	*ts.Value(snapshotKey{}).(*map[string]string) = readTree(ts, ".")
}

func unchanged(ts *testscript.TestScript, _ bool, _ []string) {
	compareTrees(ts, *ts.Value(snapshotKey{}).(*map[string]string), readTree(ts, "."))
}

// same DIR DIR wants the same files in both.
func same(ts *testscript.TestScript, _ bool, args []string) {
	compareTrees(ts, readTree(ts, args[0]), readTree(ts, args[1]))
}

func compareTrees(ts *testscript.TestScript, want, got map[string]string) {
	if d := cmp.Diff(want, got); d != "" {
		ts.Fatalf("the files differ (-want +got):\n%.3000s", d)
	}
}

func readTree(ts *testscript.TestScript, dir string) map[string]string {
	files, tree := map[string]string{}, os.DirFS(ts.MkAbs(dir))
	ts.Check(fs.WalkDir(tree, ".", func(path string, d fs.DirEntry, err error) error {
		var text []byte
		if err == nil && d.Type().IsRegular() {
			text, err = fs.ReadFile(tree, path)
		}
		files[path] = string(text)
		return err
	}))
	return files
}

func rewrite(ts *testscript.TestScript, file string, edit func(string) string) {
	old := ts.ReadFile(file)
	text := edit(old)
	if text == old {
		ts.Fatalf("%s stays as it was", file)
	}
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o666))
}

// replace FILE OLD NEW edits the first OLD. Both may hold \n.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	lines := strings.NewReplacer(`\n`, "\n")
	rewrite(ts, args[0], func(text string) string {
		return strings.Replace(text, lines.Replace(args[1]), lines.Replace(args[2]), 1)
	})
}

// cut FILE TEXT ends the file before TEXT.
func cut(ts *testscript.TestScript, _ bool, args []string) {
	rewrite(ts, args[0], func(text string) string {
		head, _, _ := strings.Cut(text, args[1])
		return head
	})
}

// saveas utf8|utf16|unmarked FILE... writes files as Windows does, with CRLF and, unless unmarked, a byte-order mark.
func saveAs(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args[1:] {
		rewrite(ts, file, func(text string) string {
			if text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"); args[0] == "utf8" {
				return text
			}
			if args[0] == "unmarked" {
				text = strings.TrimPrefix(text, "\ufeff")
			}
			var wide []byte
			for _, unit := range utf16.Encode([]rune(text)) {
				wide = append(wide, byte(unit), byte(unit>>8))
			}
			return string(wide)
		})
	}
}

func TestTheNamesInTheManual(t *testing.T) {
	testenv.Slow(t)
	text, err := os.ReadFile("../../docs/names.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("`(\\S+)` \\| `(\\S+)` \\|\n").FindAllStringSubmatch(string(text), -1)
	if len(rows) < 10 {
		t.Errorf("found only %d rows", len(rows))
	}
	for i, row := range rows {
		pkg, _, _ := strings.Cut(row[2], ".")
		spec := strings.Replace("../../spec/"+pkg+".yaml", "/cu.yaml", "/cuda.yaml", 1)
		if i == 0 {
			spec = "" // the built-in one, all of whose libraries are planned
		}
		if got, err := gen.Explain(spec, row[1]); err != nil || !strings.Contains("\n"+got, "\n"+row[2]+"\n") {
			t.Errorf("%s is not %s: %v\n%s", row[1], row[2], err, got)
		}
	}
}
