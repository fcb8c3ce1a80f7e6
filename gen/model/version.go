package model

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Version is a toolkit's release. The zero Version stands for headers that belong to no toolkit.
type Version struct{ Major, Minor int }

// ParseVersion reads "13.0".
func ParseVersion(s string) (Version, error) {
	major, minor, _ := strings.Cut(s, ".")
	a, errA := strconv.ParseUint(major, 10, 16)
	b, errB := strconv.ParseUint(minor, 10, 16)
	if errA != nil || errB != nil {
		return Version{}, fmt.Errorf("%q is not a toolkit version such as 13.0", s)
	}
	return Version{int(a), int(b)}, nil
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// IsZero reports whether v names no toolkit.
func (v Version) IsZero() bool { return v == Version{} }

// Compare orders versions from old to new.
func (v Version) Compare(w Version) int {
	return cmp.Or(cmp.Compare(v.Major, w.Major), cmp.Compare(v.Minor, w.Minor))
}
