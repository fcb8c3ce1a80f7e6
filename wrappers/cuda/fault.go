package cuda

import "errors"

func isFault(err error) bool { return err != nil && errors.Is(&Error{Err: err}, ErrPoisoned) }

// noteFault remembers err if it is a fault. The work that caused it is then forgotten, and must not pass for done.
func (c *Context) noteFault(err error) {
	if isFault(err) {
		fault := err // a copy, so that only a fault allocates
		c.fault.CompareAndSwap(nil, &fault)
	}
}

// orFault returns err, or else the fault that the context is known to have had.
func (c *Context) orFault(err error) error {
	if fault := c.fault.Load(); err == nil && fault != nil {
		return *fault
	}
	return err
}
