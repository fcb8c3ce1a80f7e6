package main

import (
	"fmt"
	"go/token"

	"github.com/spf13/cobra"

	"github.com/cudagen/cudagen/gen/kernels"
	"github.com/cudagen/cudagen/internal/cli"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

func kernelsCommand() *cobra.Command {
	var (
		opts  kernels.Options
		archs []string
	)
	cmd := &cobra.Command{
		Use:   "kernels FILE.cu --package NAME --out DIR",
		Short: "Generate a Go package with a typed function for each kernel of a .cu file",
		Long: `Generate a Go package with a typed function for each kernel of a .cu file.

It needs NVRTC and nvFatbin, and no GPU. The package embeds the compiled kernels,
so the program that uses it needs only the driver. A run that fails changes no file.`,
		Example: `  cudagen kernels nbody.cu --package sim --out sim

  # Two GPU generations, two instances of a template, and a macro.
  cudagen kernels scale.cu --package scale --out scale --arch sm_80,sm_90 \
    --instance "scale<float>" --instance "ScaleWide=scale<double>" -D TILE=32`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s takes one .cu file, but was given %q", cmd.CommandPath(), args)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"cu"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.Package == "" || opts.Out == "" {
				return cli.UsageError("--package needs a Go package's name, and --out a folder")
			}
			if !token.IsIdentifier(opts.Package) {
				return cli.UsageError(fmt.Sprintf("--package needs a Go package's name, and %q is none", opts.Package))
			}
			for _, text := range archs {
				if _, _, err := cuda.Arch(text).Capability(); err != nil {
					return cli.UsageError("--arch: " + err.Error())
				}
				opts.Archs = append(opts.Archs, cuda.Arch(text))
			}
			opts.File, opts.Log = args[0], cmd.ErrOrStderr()
			changes, err := kernels.Generate(cmd.Context(), opts)
			if err != nil || !opts.Check || len(changes) == 0 {
				return err
			}
			for _, change := range changes {
				fmt.Fprintln(cmd.OutOrStdout(), change)
			}
			return fmt.Errorf("generated files that are out of date: %d; run cudagen kernels without --check", len(changes))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Package, "package", "", "the Go package's `NAME`")
	flags.StringVar(&opts.Out, "out", "", "write the package to `DIR`")
	flags.StringSliceVar(&archs, "arch", nil, "compile for these `ARCHS`, such as sm_80,sm_90, and to PTX for later ones (default the first of each generation that NVRTC knows)")
	flags.StringArrayVar(&opts.Instances, "instance", nil, "instantiate a template, as `EXPRESSION` or GoName=EXPRESSION")
	flags.StringArrayVarP(&opts.IncludeDirs, "include", "I", nil, "search `DIR` for headers")
	flags.StringArrayVarP(&opts.Defines, "define", "D", nil, "define a macro, as `NAME` or NAME=VALUE")
	flags.StringArrayVar(&opts.Flags, "nvrtc-flag", nil, "pass one `OPTION` to NVRTC, such as --nvrtc-flag=--use_fast_math")
	flags.BoolVar(&opts.Check, "check", false, "write nothing; exit 1 with the differences")
	cobra.CheckErr(cmd.MarkFlagDirname("out")) // only a misspelt flag fails
	cobra.CheckErr(cmd.MarkFlagDirname("include"))
	return cmd
}
