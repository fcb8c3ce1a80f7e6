package owner

// Reader reads one attribute of a handle. The generated accessors are built on it.
type Reader[A any] func(attribute A) (int, error)

// Int reads a number.
func (r Reader[A]) Int(attribute A) (int, error) {
	if r == nil {
		return 0, Nil("source of the attributes")
	}
	return r(attribute)
}

// Bool reads a yes or a no.
func (r Reader[A]) Bool(attribute A) (bool, error) {
	n, err := r.Int(attribute)
	return n != 0, err
}
