//go:build ignore

// This is the program of docs/bind-another-library.md. testdata/script/cublas.txtar runs it in a module of its own.
package main

import (
	"fmt"
	"log"

	"example.com/blas/bindings/cublas"
)

func main() {
	var handle cublas.Handle
	if err := cublas.Create(&handle); err != nil {
		log.Fatal(err)
	}
	defer cublas.Destroy(handle)

	var version int32
	if err := cublas.GetVersion(handle, &version); err != nil {
		log.Fatal(err)
	}
	fmt.Println("cuBLAS", version)
}
