package cli

import (
	"github.com/spf13/cobra"

	"github.com/cudagen/cudagen/gen/overlay"
	"github.com/cudagen/cudagen/gen/starter"
)

func initCommand() *cobra.Command {
	var opts starter.Options
	cmd := &cobra.Command{
		Use:   "init HEADER --library SONAME --package NAME",
		Short: "Print a starter overlay for a C library",
		Long:  "Print a starter overlay for a C library, with the prefix, the status type and the handles that its header shows.",
		Example: `  cudagen init /usr/local/cuda/include/cublas_v2.h --library libcublas.so.13 --package cublas > cublas.yaml
  cudagen generate --spec cublas.yaml`,
		Args:              arguments("HEADER"),
		ValidArgsFunction: cobra.FixedCompletions([]string{"h"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(opts.Libraries) == 0 || opts.Package == "" {
				return UsageError("--library and --package are required")
			}
			if err := overlay.CheckPackage(opts.Package); err != nil {
				return UsageError("--package: " + err.Error())
			}
			opts.Header = args[0]
			text, err := starter.Overlay(opts)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.Libraries, "library", nil, "the library's file name, such as the `SONAME` libcublas.so.13; repeat it for a .dll")
	flags.StringVar(&opts.Package, "package", "", "the `NAME` of the Go package")
	flags.StringArrayVarP(&opts.Include, "include", "I", nil, "a further `DIR` of headers")
	flags.StringArrayVarP(&opts.Defines, "define", "D", nil, "a macro, as `NAME` or NAME=VALUE")
	completeWith(cmd, "include", folders)
	completeWith(cmd, "package", cobra.NoFileCompletions)
	return cmd
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of overlays, for editors",
		Example: "  cudagen schema > spec/overlay.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := overlay.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
