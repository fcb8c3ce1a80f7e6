package cuda

import (
	"cmp"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Version is a CUDA release.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// AtLeast reports whether v is that release or a later one.
func (v Version) AtLeast(major, minor int) bool {
	return cmp.Or(cmp.Compare(v.Major, major), cmp.Compare(v.Minor, minor)) >= 0
}

// DriverVersion returns the newest CUDA release that the driver supports. It needs no GPU.
func DriverVersion() (Version, error) {
	var n int32
	err := cu.DriverGetVersion(&n)
	return Version{int(n / 1000), int(n % 1000 / 10)}, Wrap("get the driver's version", err)
}
