package kernels

import (
	"fmt"
	"slices"
)

// A noticeBoard keeps what the user is to be told, each thing once.
type noticeBoard struct{ notices []string }

func (n *noticeBoard) notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(n.notices, text) {
		n.notices = append(n.notices, text)
	}
}
