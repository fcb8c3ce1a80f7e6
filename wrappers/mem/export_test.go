package mem

// NothingIsReturning reports whether every DLPack tensor that was released has ended its hold.
func NothingIsReturning() bool {
	returned.Lock()
	defer returned.Unlock()
	return len(returned.views) == 0
}
