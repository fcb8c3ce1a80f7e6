package cuda

import (
	"fmt"
	"regexp"
	"strconv"
)

// Arch is a GPU architecture as the compiler names it: "sm_90", or "sm_90a" with that chip's own features.
type Arch string

var archForm = regexp.MustCompile(`^sm_([1-9][0-9]?)([0-9])[af]?$`)

// Capability returns the compute capability: 9 and 0 for "sm_90".
func (a Arch) Capability() (major, minor int, err error) {
	m := archForm.FindStringSubmatch(string(a))
	if m == nil {
		return 0, 0, fmt.Errorf("%q is not an architecture such as sm_90", string(a))
	}
	major, _ = strconv.Atoi(m[1]) // the pattern admits only digits
	return major, int(m[2][0] - '0'), nil
}
