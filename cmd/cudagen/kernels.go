package main

import (
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	compilers := []string{string(kernels.Auto), string(kernels.NVRTC), string(kernels.Nvcc)}
	cmd := &cobra.Command{
		Use:   "kernels FILE.cu... --package NAME --out DIR",
		Short: "Generate a Go package with a typed function for each kernel of .cu files",
		Long: `Generate a Go package with a typed function for each kernel of .cu files.

Each file is compiled on its own, and linked with those that it uses. It needs NVRTC
and nvFatbin, or nvcc for a file with host code, and no GPU. The package embeds the
compiled kernels, so the program that uses it needs only the driver. A run that fails
changes no file.`,
		Example: `  cudagen kernels nbody.cu --package sim --out sim

  # Two GPU generations, two instances of a template, and a macro.
  cudagen kernels scale.cu --package scale --out scale --arch sm_80,sm_90 \
    --instance "scale<float>" --instance "ScaleWide=scale<double>" -D TILE=32

  # Several files, and a macro of theirs as a Go constant.
  cudagen kernels blur.cu edges.cu --package filters --out filters --const TILE_SIZE`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("%s needs a .cu file", cmd.CommandPath())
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
			if !slices.Contains(compilers, string(opts.Compiler)) {
				return cli.UsageError(fmt.Sprintf("--compiler is one of %s, not %q", strings.Join(compilers, ", "), opts.Compiler))
			}
			opts.Files, opts.Log = expandPatterns(args), cmd.ErrOrStderr()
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
	flags.StringSliceVar(&archs, "arch", nil, "compile for these `ARCHS`, such as sm_80,sm_90, and to PTX for later ones (default the first of each generation, and the Jetsons)")
	flags.StringArrayVar(&opts.Instances, "instance", nil, "instantiate a template, as `EXPRESSION` or [GoName=][FILE:]EXPRESSION")
	flags.StringArrayVar(&opts.Constants, "const", nil, "make a Go constant of a macro or a constant expression, as `EXPRESSION` or [GoName=][FILE:]EXPRESSION")
	flags.StringArrayVarP(&opts.IncludeDirs, "include", "I", nil, "search `DIR` for headers")
	flags.StringArrayVarP(&opts.Defines, "define", "D", nil, "define a macro, as `NAME` or NAME=VALUE")
	flags.BoolVar(&opts.LineInfo, "line-info", false, "keep source lines, for compute-sanitizer and profilers")
	flags.StringVar((*string)(&opts.Compiler), "compiler", compilers[0], "use the compiler `NAME`: nvrtc, nvcc, or auto, which takes nvcc only for what NVRTC refuses")
	flags.StringArrayVar(&opts.NvccFlags, "nvcc-flag", nil, "pass one `OPTION` to nvcc, such as --nvcc-flag=-std=c++20")
	flags.StringArrayVar(&opts.NVRTCFlags, "nvrtc-flag", nil, "pass one `OPTION` to NVRTC, such as --nvrtc-flag=--use_fast_math")
	flags.BoolVar(&opts.Check, "check", false, "write nothing; exit 1 with the differences")
	cobra.CheckErr(cmd.MarkFlagDirname("out")) // only a misspelt flag fails
	cobra.CheckErr(cmd.MarkFlagDirname("include"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("compiler", cobra.FixedCompletions(compilers, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// expandPatterns does what a shell would, since go generate and Windows have none that does.
func expandPatterns(args []string) (files []string) {
	for _, arg := range args {
		matches, _ := filepath.Glob(arg) // a malformed pattern is a name
		if _, err := os.Stat(arg); err == nil || len(matches) == 0 {
			matches = []string{arg}
		}
		files = append(files, matches...)
	}
	return files
}
