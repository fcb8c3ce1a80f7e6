package jit

import (
	"regexp"
	"slices"
	"strings"
)

// An include is an #include, or a test of whether a header exists.
type include struct {
	operand string // "name", <name>, or macros that expand to either
	from    string // the including file's folder
	next    bool   // #include_next, which may skip any folder
	test    bool   // __has_include
}

// directives is what one file's text means for the cache.
type directives struct {
	includes  []include
	usesClock bool
}

var (
	lineJoiner  = strings.NewReplacer("\\\r\n", "", "\\\n", "", "\r\n", "\n", "\r", "\n")
	clockMacro  = regexp.MustCompile(`\b__(DATE|TIME|TIMESTAMP)__\b`)
	identifier  = regexp.MustCompile(`[A-Za-z_$][\w$]*`)
	rawOpening  = regexp.MustCompile(`^"([^\s()\\]{0,16})\(`)
	includeTest = regexp.MustCompile(`(?i)has_include(_next)?\w*\s*\(\s*([^()]*?)\s*\)`)
	// Libraries wrap __has_include in macros of any name, so any header name in parentheses counts as a test.
	wrappedTest = regexp.MustCompile(`\(\s*("[\w./+-]{1,200}"|<[\w./+-]{1,200}>)\s*\)`)
)

func isHeaderName(s string) bool {
	return len(s) > 2 && (s[0] == '"' && s[len(s)-1] == '"' || s[0] == '<' && s[len(s)-1] == '>')
}

// scanDirectives reads the preprocessor lines of text, and adds its definitions to defined.
func scanDirectives(text string, defined macros) (d directives) {
	text = stripComments(lineJoiner.Replace(text))
	d.usesClock = (strings.Contains(text, "__DATE__") || strings.Contains(text, "__TIME")) && clockMacro.MatchString(text)
	for line := range strings.Lines(text) {
		line, ok := cutHash(line)
		if !ok {
			continue
		}
		switch word, rest := cutWord(line); word {
		case "include", "include_next", "import", "embed":
			d.includes = append(d.includes, include{operand: headerOperand(strings.TrimSpace(rest)), next: word == "include_next"})
		case "define":
			defined.add(cutWord(rest))
			d.addTests(rest)
		case "if", "elif":
			d.addTests(rest)
		}
	}
	return d
}

func (d *directives) addTests(line string) {
	if strings.Contains(line, "nclude") || strings.Contains(line, "NCLUDE") {
		for _, m := range includeTest.FindAllStringSubmatch(line, -1) {
			d.includes = append(d.includes, include{operand: m[2], next: m[1] != "", test: true})
		}
	}
	if strings.ContainsAny(line, `"<`) {
		for _, m := range wrappedTest.FindAllStringSubmatch(line, -1) {
			d.includes = append(d.includes, include{operand: m[1], test: true})
		}
	}
}

func cutHash(line string) (string, bool) {
	line = strings.TrimSpace(line)
	if rest, ok := strings.CutPrefix(line, "%:"); ok {
		return rest, true
	}
	return strings.CutPrefix(line, "#")
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	n := 0
	for n < len(s) && isWordByte(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// headerOperand drops what follows a header name, as the compiler does.
func headerOperand(s string) string {
	for _, quotes := range []string{`""`, "<>"} {
		if strings.HasPrefix(s, quotes[:1]) {
			if end := strings.IndexByte(s[1:], quotes[1]); end >= 0 {
				return s[:end+2]
			}
		}
	}
	return s
}

// stripComments puts a space for each comment and raw string, in which a "#" starts no directive.
func stripComments(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); {
		rest, n, keep := text[i:], 1, true
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "//"):
			n, keep = lengthBefore(rest, "\n"), false
		case strings.HasPrefix(rest, "/*"):
			n, keep = min(len(rest), lengthBefore(rest[2:], "*/")+4), false
		case c == '"' || c == '\'':
			n = literalLength(rest)
		case isWordByte(c):
			n, keep = wordLength(rest)
		}
		if keep {
			out.WriteString(rest[:n])
		} else {
			out.WriteByte(' ')
		}
		i += n
	}
	return out.String()
}

func lengthBefore(s, end string) int {
	before, _, _ := strings.Cut(s, end)
	return len(before)
}

// literalLength measures a string or a character. One that is not closed ends with its line.
func literalLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '\n':
			return i
		case s[0]:
			return i + 1
		}
	}
	return len(s)
}

// wordLength measures what must be taken whole: a number such as 1'000, a raw string, or "include <a//b>".
func wordLength(s string) (n int, keep bool) {
	number := '0' <= s[0] && s[0] <= '9'
	for n < len(s) && (isWordByte(s[n]) || number && s[n] == '\'' && n+1 < len(s) && isWordByte(s[n+1])) {
		n++
	}
	switch word, rest := s[:n], s[n:]; word {
	case "R", "LR", "uR", "UR", "u8R":
		if m := rawOpening.FindStringSubmatch(rest[:min(len(rest), 18)]); m != nil {
			end := ")" + m[1] + `"`
			return min(len(s), n+lengthBefore(rest, end)+len(end)), false
		}
	case "include", "include_next":
		operand := strings.TrimLeft(rest, " \t")
		if end := strings.IndexAny(operand[:min(len(operand), 4096)], ">\n"); end > 0 && operand[0] == '<' && operand[end] == '>' {
			return len(s) - len(operand) + end + 1, true
		}
	}
	return n, true
}

// macros holds every definition that each name has anywhere, since conditions are not evaluated.
type macros map[string][]string

// withParameters stands for the body of a function-like macro, which expand cannot follow.
const withParameters = "\x00"

// maxExpansions bounds the meanings of one operand.
const maxExpansions = 1024

func (m macros) add(name, body string) {
	if strings.HasPrefix(body, "(") {
		body = withParameters
	}
	if body = strings.TrimSpace(body); len(m[name]) <= maxExpansions && !slices.Contains(m[name], body) {
		m[name] = append(m[name], strings.Clone(body))
	}
}

// expand returns all that operand can become, with each macro in it replaced or not.
// It reports false if that takes a function-like macro or token pasting, or has no end.
func (m macros) expand(operand string) ([]string, bool) {
	results, seen := []string{operand}, map[string]bool{operand: true}
	for i := 0; i < len(results); i++ {
		text := results[i]
		if strings.HasPrefix(text, `"`) {
			continue
		}
		for _, at := range identifier.FindAllStringIndex(text, -1) {
			before, name, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
			for _, body := range m[name] {
				if body == withParameters && !strings.HasPrefix(strings.TrimSpace(after), "(") {
					continue
				}
				if body == withParameters || strings.Contains(body, "##") || len(results) > maxExpansions || len(text) > 4096 {
					return nil, false
				}
				if next := strings.TrimSpace(before + body + after); !seen[next] {
					results, seen[next] = append(results, next), true
				}
			}
		}
	}
	return results, true
}
