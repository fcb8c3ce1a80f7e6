// Command imports has every package that a program can use. It prints what that alone has started and loaded,
// and then what a first call has.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	_ "github.com/cudagen/cudagen/wrappers/graph"
	_ "github.com/cudagen/cudagen/wrappers/ipc"
	_ "github.com/cudagen/cudagen/wrappers/jit"
	_ "github.com/cudagen/cudagen/wrappers/profile"
)

func main() {
	report()
	if err := nvrtc.Version(new(int32), new(int32)); err != nil {
		log.Fatal(err)
	}
	report()
}

func report() {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d %q\n", runtime.NumGoroutine(), regexp.MustCompile(`/lib(cuda|nv[a-zA-Z]+)\.so`).Find(maps))
}
