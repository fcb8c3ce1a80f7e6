package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cudagen/cudagen/gen"
)

func explainCommand() *cobra.Command {
	var spec string
	cmd := &cobra.Command{
		Use:   "explain C_NAME",
		Short: "Show a declaration's Go name, symbol and toolkits, and the rules behind them",
		Example: `  cudagen explain cuCtxCreate
  cudagen explain CUmemLocation.id
  cudagen explain cu.ErrOutOfMemory`,
		Args:              arguments("C_NAME"),
		ValidArgsFunction: completeFrom(gen.Names, &spec, 1, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := gen.Explain(spec, args[0])
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	specFlag(cmd, &spec)
	return cmd
}
