package core

// Hidden carries a value from one package of the wrappers to another, inside a public type and out of users' reach.
// The type embeds it under a lower-case name.
type Hidden[T any] struct{ value T }

func (h Hidden[T]) reveal() T { return h.value }

// Hide returns the field to embed.
func Hide[T any](value T) Hidden[T] { return Hidden[T]{value} }

// Reveal returns what a handle hides, or the zero value for a nil handle.
func Reveal[T any, H interface {
	comparable
	reveal() T
}](handle H) (value T) {
	var none H
	if handle == none {
		return value
	}
	return handle.reveal()
}
