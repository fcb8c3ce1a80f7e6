//go:build !linux

package cli

// restrict is needed only by scripts that skip outside Linux.
func restrict(string) error { return nil }
