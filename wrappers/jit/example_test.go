package jit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
)

func ExampleCompile() {
	const source = `#include "bounds.h"
template <typename T> __global__ void clamp(T *x) { x[threadIdx.x] = min(max(x[threadIdx.x], T(LOW)), T(HIGH)); }`

	image, err := jit.Compile(context.Background(), source, jit.Options{
		Arch:    "sm_90",
		Headers: map[string]string{"bounds.h": "#define LOW 0"},
		Defines: map[string]string{"HIGH": "255"},
		Names:   []string{"clamp<float>"},
	})
	if failed := new(jit.Error); errors.As(err, &failed) {
		log.Fatal(failed.Err, "\n", failed.Log)
	}
	fmt.Println(image.Format(), image.Names["clamp<float>"])
}

func ExampleCompileFatbin() {
	const source = `extern "C" __global__ void one(int *p) { *p = 1; }`
	image, err := jit.CompileFatbin(context.Background(), source, []cuda.Arch{"sm_80", "sm_90"}, jit.Options{})
	if err == nil {
		err = os.WriteFile("one.fatbin", image.Code, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
