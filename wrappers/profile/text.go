package profile

import "strings"

// printable returns a copy of text that is UTF-8 and that C reads to its end.
// Being a copy, it lets the caller's text stay on the stack.
func printable(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if r == 0 {
			r = '\ufffd'
		}
		out.WriteRune(r)
	}
	return out.String()
}
