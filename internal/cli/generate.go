package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cudagen/cudagen/gen"
)

func generateCommand() *cobra.Command {
	var opts gen.Options
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Generate bindings from the record and from toolkits' headers",
		Example: `  cudagen generate                                 regenerate the project from its record
  cudagen generate --toolkit /usr/local/cuda-13.3  record a toolkit first
  cudagen generate --fresh --toolkit /usr/local/cuda --out internal/cuda`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(opts.Toolkits) == 0 {
				opts.Toolkits = filepath.SplitList(os.Getenv("CUDAGEN_TOOLKIT"))
			}
			if opts.Fresh && len(opts.Toolkits) == 0 {
				return UsageError("--fresh needs at least one --toolkit")
			}
			opts.Log = cmd.ErrOrStderr()
			result, err := gen.Generate(opts)
			if err != nil || !opts.Check || len(result.Changes) == 0 {
				return err
			}
			for _, change := range result.Changes {
				fmt.Fprintln(cmd.OutOrStdout(), change)
			}
			return fmt.Errorf("%d generated files are out of date; run cudagen generate", len(result.Changes))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Spec, "spec", "", "an overlay or a folder of them (default ./spec, else the built-in copy)")
	flags.StringArrayVar(&opts.Toolkits, "toolkit", nil, "add an installation's headers to the record, as `DIR` or VERSION=DIR (default $CUDAGEN_TOOLKIT)")
	flags.BoolVar(&opts.Fresh, "fresh", false, "ignore the record and generate from the given toolkits alone")
	flags.StringVar(&opts.Out, "out", "", "write only raw bindings, to `DIR`/<package>, and leave the spec folder as it is")
	flags.BoolVar(&opts.Check, "check", false, "write nothing; exit 1 with the differences")
	return cmd
}
