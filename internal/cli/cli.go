// Package cli holds the commands of cudagen that need no generated code, and the rules for exit codes.
//
// They are apart from cmd/cudagen so that go generate can run when every generated file is gone.
package cli

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A failure is an error of a command that was used rightly.
type failure struct{ error }

// UsageError is a wrong use that only the command itself can see.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Root returns the command cudagen with this package's commands and the given ones.
func Root(more ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:   "cudagen",
		Short: "Generate Go bindings for CUDA from its headers",
		Example: `  cudagen generate --toolkit auto --out internal/cuda
  cudagen diff 12.9 13.0
  cudagen explain cuCtxCreate`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(generateCommand(), diffCommand(), explainCommand(), initCommand(), schemaCommand())
	root.AddCommand(more...)
	refuseUnknownTopics(root)
	for _, cmd := range root.Commands() {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				err := run(cmd, args)
				if err == nil || errors.As(err, new(UsageError)) {
					return err
				}
				return failure{err}
			}
		}
	}
	return root
}

// refuseUnknownTopics makes a wrong word after "help" or "completion" a wrong use. Cobra prints help, and succeeds.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error {
				return UsageError("name a shell: bash, zsh, fish or powershell")
			}
		}
	}
}

// version is the module's version, or for a build from a checkout the one that Go derives from its commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Run executes root and returns the exit code: 0, 1 for a failure, 2 for wrong usage.
func Run(root *cobra.Command) int {
	// A run is short and its heap starts small, so the collector would run a dozen times to free what fits anyway.
	// Pages that are never touched cost nothing, and put the first collection off until the heap has twice their size.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)

	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(failure)):
		fmt.Fprintln(root.ErrOrStderr(), err)
		return 1
	}
	fmt.Fprintf(root.ErrOrStderr(), "%v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
	return 2
}
