package example

import "example/cublas"

// Multiply sets c to a times b, which are the device addresses of square matrices.
func Multiply(h cublas.Handle, n int32, a, b, c uintptr) error {
	one, zero := float32(1), float32(0)
	return cublas.Sgemm(h, cublas.OpN, cublas.OpN, n, n, n, &one, a, n, b, n, &zero, c, n)
}
