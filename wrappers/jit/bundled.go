package jit

import (
	"fmt"
	"path/filepath"
	"strings"
)

// bundlesHeaders reports whether NVRTC carries the runtime's and CCCL's headers, as it does from 13.3.
func (c *compiler) bundlesHeaders() bool { return c.major*100+c.minor >= 1303 }

// installBundled has NVRTC unpack its headers into store, unless they lie beside it. They suit it better than
// those of another installation. NVRTC holds a lock on the folder, and does nothing if it has been there before.
func (c *compiler) installBundled(store string) ([]string, error) {
	if !c.bundlesHeaders() || c.hasOwnHeaders {
		return nil, nil
	}
	dir := filepath.Join(store, fmt.Sprintf("nvrtc-%d.%d-%s", c.major, c.minor, digest([]byte(c.identity))[:16]))
	if log, err := compileNothing(append([]string{"--use-bundled-headers=" + dir, syntaxOnly}, c.quietFlags()...)...); err != nil {
		return nil, fmt.Errorf("unpacking NVRTC's headers: %w: %s", err, strings.TrimSpace(log))
	}
	return []string{filepath.Join(dir, "cccl"), dir}, nil
}
