package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

var folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

func specFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "spec", "", "the `PATH` of an overlay or of a folder of them (default ./spec, else the built-in copy)")
	completeWith(cmd, "spec", cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt))
}

func completeWith(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, f)) // only a misspelt flag fails
}

// completeFrom offers the words that list finds in the spec, for the first n arguments.
func completeFrom(list func(spec string) ([]string, error), spec *string, n int, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= n {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		words, _ := list(*spec) // a broken spec offers none
		return slices.DeleteFunc(words, func(w string) bool { return !strings.HasPrefix(w, typed) }), directive
	}
}

// arguments wants one argument for each of names.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("%s takes %s, but was given %q", cmd.CommandPath(), strings.Join(names, " and "), args)
		}
		return nil
	}
}
