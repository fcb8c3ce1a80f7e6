package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/gen/diff"
)

func diffCommand() *cobra.Command {
	var (
		spec   string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what changed between two toolkits",
		Long:  "Show what changed between two toolkits. Each is a recorded version, a toolkit's folder, or auto.",
		Example: `  cudagen diff 12.9 13.0
  cudagen diff 13.2 /usr/local/cuda-13.3 --json`,
		Args:              arguments("OLD", "NEW"),
		ValidArgsFunction: completeFrom(gen.Versions, &spec, 2, cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			reports, err := gen.Diff(spec, args[0], args[1], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if !asJSON {
				return printReports(cmd.OutOrStdout(), reports)
			}
			out := json.NewEncoder(cmd.OutOrStdout())
			out.SetIndent("", "  ")
			out.SetEscapeHTML(false)
			return out.Encode(reports)
		},
	}
	specFlag(cmd, &spec)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printReports(w io.Writer, reports []diff.Report) error {
	for _, r := range reports {
		if _, err := fmt.Fprint(w, r); err != nil {
			return err
		}
	}
	return nil
}
