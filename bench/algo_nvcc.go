//go:build cgo && linux

package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/cudagen/cudagen/internal/install"
)

var (
	//go:embed algo_cub.cu
	cubSource []byte
	//go:embed algo_cub.h
	cubHeader []byte
)

const cubParts = 8 // the values of PART in algo_cub.cu

var errNoNVCC = errors.New("needs nvcc")

// findCUB returns the path of the library in dir, and builds it if it is not there. The name changes with the source.
func findCUB(ctx context.Context, dir, arch string) (path string, err error) {
	hash := sha256.Sum256(fmt.Appendf(nil, "%s%s", cubHeader, cubSource))
	path, err = filepath.Abs(filepath.Join(dir, fmt.Sprintf("cub-%s-%x.so", arch, hash[:6])))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	nvcc, err := findNVCC()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	// An interrupted build must not leave a library behind.
	stage, err := os.MkdirTemp(dir, "build")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	if err := buildCUB(ctx, nvcc, stage, arch); err != nil {
		return "", err
	}
	return path, os.Rename(filepath.Join(stage, "cub.so"), path)
}

func findNVCC() (string, error) {
	candidates := []string{"nvcc"}
	for _, root := range install.Roots() {
		for _, folder := range install.ProgramFolders(root) {
			candidates = append(candidates, filepath.Join(folder, "nvcc"))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errNoNVCC
}

// buildCUB compiles the parts side by side, and links them with the static runtime into dir's cub.so.
func buildCUB(ctx context.Context, nvcc, dir, arch string) error {
	run := func(args ...string) error {
		cmd := exec.CommandContext(ctx, nvcc, append(args, "-arch="+arch)...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return nil
	}
	errSource := os.WriteFile(filepath.Join(dir, "algo_cub.cu"), cubSource, 0o666)
	errHeader := os.WriteFile(filepath.Join(dir, "algo_cub.h"), cubHeader, 0o666)
	if err := errors.Join(errSource, errHeader); err != nil {
		return err
	}
	link := []string{"-shared", "-o", "cub.so"}
	var errs [cubParts]error
	var wg sync.WaitGroup
	for part := range cubParts {
		object := fmt.Sprint(part, ".o")
		link = append(link, object)
		wg.Go(func() {
			// CUB would otherwise open an NVTX range in every call.
			errs[part] = run("-c", "-O3", "-std=c++17", "-DNDEBUG", "-DCCCL_DISABLE_NVTX", fmt.Sprint("-DPART=", part),
				"-Xcompiler=-fPIC,-fvisibility=hidden", "-o", object, "algo_cub.cu")
		})
	}
	wg.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return run(link...)
}
