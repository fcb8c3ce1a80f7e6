// Command regenerate is the part of cudagen that builds without the generated bindings. go generate runs it.
package main

import (
	"os"

	"github.com/cudagen/cudagen/internal/cli"
)

func main() { os.Exit(cli.Run(cli.Root())) }
