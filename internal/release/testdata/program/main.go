// Program is a user's: it lives in a module of its own, and imports the wrappers.
package main

import (
	"fmt"

	"github.com/cudagen/cudagen/wrappers/cuda"
	_ "github.com/cudagen/cudagen/wrappers/graph"
	_ "github.com/cudagen/cudagen/wrappers/jit"
	_ "github.com/cudagen/cudagen/wrappers/kernel"
	_ "github.com/cudagen/cudagen/wrappers/mem"
	_ "github.com/cudagen/cudagen/wrappers/profile"
)

func main() {
	fmt.Println("started")
	if _, err := cuda.Open(0); err != nil {
		fmt.Println("no GPU:", err)
	}
}
