//go:build !unix

package jit

import "io/fs"

// isPrivate trusts Windows, which gives each user a temporary folder of their own.
func isPrivate(fs.FileInfo) bool { return true }
