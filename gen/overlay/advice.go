package overlay

import (
	"fmt"
	"regexp"
	"strings"
)

// AdviseVersioned tells a user what to paste, and where, so that these declarations may change.
func (o *Overlay) AdviseVersioned(names ...string) string {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = "'^" + regexp.QuoteMeta(name) + "$'"
	}
	list := strings.Join(patterns, ", ")
	if len(o.Versioned) > 0 {
		return fmt.Sprintf("add this to the list \"versioned\" at %s:\n\t%s", o.Versioned[0].Pos, list)
	}
	return fmt.Sprintf("add this to %s:\n\tversioned: [%s]", o.Package.Pos.File, list)
}
