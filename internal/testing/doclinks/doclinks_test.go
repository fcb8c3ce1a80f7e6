package doclinks

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDead(t *testing.T) {
	const other = "# NVIDIA's `init`, 16-bit\r\n## Twice\n## Twice\n```sh\n# a comment\n```\n"
	for _, c := range []struct{ text, want string }{
		{"[a](other.md) [b](../src) [c](../src/main.go) [d](https://example.com/x#y)", ""},
		{"[a](other.md#nvidias-init-16-bit) [b](other.md#twice) [c](other.md#twice-1)", ""},
		{"# Here\n[a](#here)", ""},
		{"`f[T](x)`\n```go\ng[T](y)\n```", ""},
		{"[`a`](gone.md)", "docs/page.md: there is no file docs/gone.md"},
		{"![a](gone.svg)", "docs/page.md: there is no file docs/gone.svg"},
		{"[a](../../outside)", "docs/page.md: there is no file ../outside"},
		{"[a](#twice)", "docs/page.md: docs/page.md has no heading #twice"},
		{"[a](other.md#twice-2)", "docs/page.md: docs/other.md has no heading #twice-2"},
		{"[a](other.md#a-comment)", "docs/page.md: docs/other.md has no heading #a-comment"},
		{"[a](../src#top)", "docs/page.md: src has no heading #top"},
	} {
		tree := fstest.MapFS{"docs/page.md": {Data: []byte(c.text)}, "docs/other.md": {Data: []byte(other)}, "src/main.go": {}}
		dead, err := Dead(tree, "docs/page.md")
		if got := strings.Join(dead, "\n"); got != c.want || err != nil {
			t.Errorf("%q: got %q and %v, want %q", c.text, got, err, c.want)
		}
	}
}
