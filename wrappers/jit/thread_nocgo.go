//go:build !(cgo && (linux || windows))

package jit

// onNewThread needs no large stack here: no library loads in this build, and work reports that.
func onNewThread(work func()) error {
	work()
	return nil
}
