package emit

import "testing"

func TestCommentLineStaysAComment(t *testing.T) {
	for text, want := range map[string]string{
		"a\nfunc init() {}": "// a func init() {}",
		"a\rb\u2028c\x00d":  "// a b c d",
		"\ufeffa\u202eb":    "//  a b",
		"go:linkname a b":   "// go:linkname a b",
		"+build ignore":     `// "+build" ignore`,
		"\t+build":          `//  "+build"`,
		"café \xff":         "// café \ufffd",
		"":                  "//",
	} {
		if got := commentLine(text); got != want {
			t.Errorf("commentLine(%q) = %q, want %q", text, got, want)
		}
	}
}
