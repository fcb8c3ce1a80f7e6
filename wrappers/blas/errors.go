package blas

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/bindings/cusolver"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Test for these with errors.Is. A bad shape is [cuda.ErrInvalidValue], and a good one that the libraries cannot take
// is [cuda.ErrNotSupported].
var (
	// ErrNoLibrary means that cuBLAS, cuBLASLt or cuSOLVER was not found. The error says which.
	ErrNoLibrary = errors.New("a library is missing")
	// ErrSingular means that [NewLU] met a pivot that cannot be divided by.
	ErrSingular = errors.New("the matrix is singular")
	// ErrNotPositiveDefinite means that [NewCholesky] met a pivot that is not clearly positive.
	ErrNotPositiveDefinite = errors.New("the matrix is not positive definite")
)

func invalid(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrInvalidValue, format, args...)
}

func unsupported(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrNotSupported, format, args...)
}

// about names the operand that err is about.
func about(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// missing makes the error of any library's Load match ErrNoLibrary, if that is its cause.
func missing(err error) error {
	switch {
	case err == nil:
	case errors.Is(err, cublas.ErrLibraryNotFound), errors.Is(err, cublaslt.ErrLibraryNotFound),
		errors.Is(err, cusolver.ErrLibraryNotFound):
		return fmt.Errorf("%w: %w", ErrNoLibrary, err)
	}
	return err
}

// translate makes a library's status match the error that the other wrappers have for the same cause.
func translate(err error) error {
	switch {
	case err == nil, core.IsFault(err): // a fault is the cause, whatever the library has made of it
		return err
	case errors.Is(err, cublas.ErrAllocFailed), errors.Is(err, cusolver.ErrAllocFailed):
		return fmt.Errorf("%w: %w", err, cuda.ErrOutOfMemory)
	case errors.Is(err, cublas.ErrNotSupported), errors.Is(err, cublas.ErrArchMismatch):
		return fmt.Errorf("%w: %w", err, cuda.ErrNotSupported)
	}
	return err
}
