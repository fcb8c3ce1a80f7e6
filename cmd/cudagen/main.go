// Command cudagen generates Go bindings for CUDA from its headers. Run "cudagen help" for its commands.
package main

import (
	"os"

	"github.com/cudagen/cudagen/internal/cli"
)

func main() { os.Exit(cli.Run(cli.Root(kernelsCommand(), doctorCommand()))) }
