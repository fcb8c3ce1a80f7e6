package testenv

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Run runs a program in dir with extra environment variables, and returns its output. A failure ends the test.
func Run(t testing.TB, dir string, env []string, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	self, _ := os.Executable() // without it, no name is this program's
	run := cmd.CombinedOutput
	switch wine := Emulated() && runtime.GOOS == "windows"; {
	case wine && name != self:
		run = func() ([]byte, error) { return runOutsideWine(ctx, cmd, t.TempDir()) }
	case Emulated() && !wine && name == self: // qemu leaves a new program to the kernel, which starts only the host's
		cmd.Path, cmd.Args = emulator, append([]string{emulator}, cmd.Args...)
	}
	out, err := run()
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) && cmd.Process == nil {
		Missing(t, name+": "+err.Error())
	}
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// CC runs the C compiler.
func CC(t testing.TB, args ...string) string {
	t.Helper()
	return Run(t, "", nil, cmp.Or(os.Getenv("CC"), "cc"), args...)
}

// GCC names the GCC that compiles for the test's platform.
func GCC() string {
	if Emulated() {
		return os.Getenv("CC")
	}
	return "gcc"
}
