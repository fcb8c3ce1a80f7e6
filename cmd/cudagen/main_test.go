package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cudagen": main}) }

// compilerEnv pins the toolkit, because generated files are compared byte for byte.
func compilerEnv(t *testing.T) []string {
	return append(testenv.CompilerEnv(testenv.Toolkit(t, "runtime-13.0")), "CUDAGEN_CACHE=off")
}

func TestScripts(t *testing.T) {
	env := compilerEnv(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, env...), "STUBS="+filepath.Join(testenv.Toolkit(t, "13.0"), "targets", "x86_64-linux", "lib", "stubs"))
			e.Setenv("ANY_LIBRARY", filepath.Join(testenv.Toolkit(t, "runtime-13.0"), "lib", "libnvfatbin.so.13"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "windowsfile": windowsFile},
	})
}

// status CODE ARG... runs cudagen.
func status(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec("cudagen", args[1:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// windowsfile FROM TO copies a file with a byte-order mark and CRLF.
func windowsFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte("\ufeff"+strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")), 0o666))
}

// These packages need a toolkit, so they are regenerated apart, with: go generate -tags toolkit ./...
func TestCommittedPackagesAreCurrent(t *testing.T) {
	testenv.Slow(t)
	directive := regexp.MustCompile(`(?m)^//go:generate go run \S+/cmd/cudagen (.*)$`)
	for _, folder := range []string{
		"examples/nbody", "examples/npp", "examples/severalfiles", "examples/wholeprogram", "wrappers/internal/typedtest",
	} {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			switch filepath.Base(folder) {
			case "npp":
				testenv.Toolkit(t, "npp-13.0")
			case "wholeprogram":
				t.Setenv("CUDAGEN_NVCC", testenv.Nvcc(t))
			}
			dir := filepath.Join(testenv.Root(), folder)
			text, err := os.ReadFile(filepath.Join(dir, "generate.go"))
			m := directive.FindSubmatch(text)
			if m == nil {
				t.Fatalf("no go:generate line: %v", err)
			}
			t.Log("to mend a failure: go generate -tags toolkit ./" + folder)
			testenv.Run(t, dir, compilerEnv(t), "cudagen", append(strings.Fields(string(m[1])), "--check")...)
		})
	}
}
