package textfile

import "testing"

func TestClean(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"empty":              {"", ""},
		"clean":              {"a: é\nb\n", "a: é\nb\n"},
		"CRLF":               {"a\r\n\r\nb\r\n", "a\n\nb\n"},
		"CR":                 {"a\r\rb", "a\n\nb"},
		"CRLF made twice":    {"a\r\r\nb", "a\nb"},
		"UTF-8 mark":         {"\xef\xbb\xbfa", "a"},
		"UTF-16LE":           {"\xff\xfea\x00\xe9\x00\r\x00\n\x00", "aé\n"},
		"UTF-16BE":           {"\xfe\xff\x00a\x00\xe9\x00\n", "aé\n"},
		"UTF-16LE, no mark":  {"a\x00b\x00", "ab"},
		"UTF-16BE, no mark":  {"\x00a\x00b", "ab"},
		"UTF-16, cut short":  {"\xff\xfea\x00b", "a\ufffd"},
		"Latin-1 is not cut": {"# caf\xe9\n", "# caf\xe9\n"},
	} {
		if got := string(Clean([]byte(c.text))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
