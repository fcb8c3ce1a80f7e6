//go:build !(cgo && (linux || windows))

package jit

// startThread needs no large stack here: no library loads in this build, and work reports that.
func startThread(work func()) error {
	go work()
	return nil
}
