package mem

import "slices"

// AppendFloat16s appends [NewFloat16] of each number to dst, which may be nil. It allocates only if dst has no room.
func AppendFloat16s(dst []Float16, src []float32) []Float16 {
	dst, added := extend(dst, len(src))
	for i, f := range src {
		added[i] = NewFloat16(f)
	}
	return dst
}

// AppendBFloat16s is like [AppendFloat16s].
func AppendBFloat16s(dst []BFloat16, src []float32) []BFloat16 {
	dst, added := extend(dst, len(src))
	for i, f := range src {
		added[i] = NewBFloat16(f)
	}
	return dst
}

// AppendFloat32s appends the same numbers to dst, which may be nil. It allocates only if dst has no room.
func AppendFloat32s[T Float16 | BFloat16](dst []float32, src []T) []float32 {
	dst, added := extend(dst, len(src))
	// A method of T would be an indirect call for each element.
	switch src := any(src).(type) {
	case []Float16:
		for i, h := range src {
			added[i] = h.Float32()
		}
	case []BFloat16:
		for i, b := range src {
			added[i] = b.Float32()
		}
	}
	return dst
}

func extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):][:n]
}
