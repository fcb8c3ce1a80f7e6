package algo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// An Arg gives an expression a further name.
type Arg struct {
	name  string
	input *node
}

// With names a value: a number, a bool, an array or a struct. It reaches the kernel as an argument, so another value of
// the same type compiles nothing. As in Go, a constant without a type is an int or a float64.
func With[T any](name string, value T) Arg { return Arg{name, valueOf(value)} }

// Zip names the element at the same position of another source, which must have the same length.
// It is for [Map] and [Where].
func Zip[T any](name string, src Source[T]) Arg { return Arg{name, sourceOf(src)} }

const (
	maxExpression = 16 << 10
	maxArgs       = 256
)

// newFunction returns an expression as a function of its own parameters, and then of the args.
// Its text is checked only when it is compiled.
func newFunction(expression string, result *element, own []param, args []Arg) *node {
	if len(expression) > maxExpression {
		return failed(fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrExpression, len(expression), maxExpression))
	}
	if len(args) > maxArgs {
		return failed(libwork.Invalid("an expression has %d args, and the limit is %d", len(args), maxArgs))
	}
	params := append(make([]param, 0, len(own)+len(args)), own...)
	for _, a := range args {
		if a.input == nil {
			return failed(libwork.Invalid("an Arg is the zero value; make it with With or Zip"))
		}
		if a.input.err != nil {
			return failed(fmt.Errorf("the argument %q: %w", a.name, a.input.err))
		}
		params = append(params, param{a.name, a.input.element})
	}
	return &node{form: functionForm, name: expression, element: result, params: params, weight: 1}
}

func appendInputs(nodes []*node, args []Arg) []*node {
	for _, a := range args {
		if a.input != nil {
			nodes = append(nodes, a.input)
		}
	}
	return nodes
}

func (a Arg) isZip() bool { return a.input != nil && a.input.form != valueForm }

func checkZips(args []Arg, length int) error {
	for _, a := range args {
		if a.isZip() && a.input.length != length {
			return libwork.Invalid("the argument %q has %d elements, and the source %d", a.name, a.input.length, length)
		}
	}
	return nil
}

// checkFunction refuses what could end the function's body early, or reach the source around it.
func checkFunction(f *node) error {
	for i, p := range f.params {
		switch {
		case !isUsableName(p.name):
			return expressionError(f, fmt.Sprintf("%q cannot be a name in C++", p.name))
		case slices.ContainsFunc(f.params[:i], func(earlier param) bool { return earlier.name == p.name }):
			return expressionError(f, fmt.Sprintf("the name %q is taken", p.name))
		}
	}
	code := strings.TrimSpace(codeOf(f.name))
	if problem := cmp.Or(strayText(code), unbalanced(code)); problem != "" {
		return expressionError(f, problem)
	}
	return nil
}

var (
	// A number comes first, as it may have quotes between its digits.
	lexeme = regexp.MustCompile(`\w+(?:'\w+)+|[^\x00-\x7f]|//[^\n]*|(?s:/\*.*?\*/)|'(?:[^'\\\n]|\\[^\n])+'|"(?:[^"\\\n]|\\[^\n])*"`)
	stray  = regexp.MustCompile(`[#\\"'\x00]|/\*|%:|<%|%>|:>|<:[^:]|\?\?|_Pragma|R§`)
)

// forCompiler returns an expression without its comments, which could run on into our next line.
func forCompiler(expression string) string {
	return lexeme.ReplaceAllStringFunc(strings.TrimPrefix(expression, "\ufeff"), func(found string) string {
		switch found[0] {
		case '/':
			return " "
		case '"', '\'':
			return found
		}
		return inASCII(found)
	})
}

// codeOf leaves out the literals too.
func codeOf(expression string) string {
	return lexeme.ReplaceAllStringFunc(forCompiler(expression), func(found string) string {
		if found[0] == '"' {
			return "§"
		}
		return "0"
	})
}

func strayText(code string) string {
	if code == "" {
		return "it is empty"
	}
	if found := stray.FindString(code); found != "" {
		return fmt.Sprintf("it has a stray %q", strings.ReplaceAll(found, "§", `"`))
	}
	return ""
}

func unbalanced(code string) string {
	var closers []rune
	for _, r := range code {
		last := len(closers) - 1
		switch opener := strings.IndexRune("([{", r); {
		case opener >= 0:
			closers = append(closers, rune(")]}"[opener]))
		case last >= 0 && r == closers[last]:
			closers = closers[:last]
		case strings.ContainsRune(")]}", r):
			return fmt.Sprintf("its %q closes nothing", r)
		case r == ';' && last < 0:
			return "it has a ';', but is one expression and no statement"
		}
	}
	if len(closers) > 0 {
		return fmt.Sprintf("it lacks a %q", closers[len(closers)-1])
	}
	return ""
}

// expressionError shows a function as its user wrote it.
func expressionError(f *node, problem string) error {
	names := make([]string, len(f.params))
	for i, p := range f.params {
		names[i] = p.name + " " + p.element.typ.String()
	}
	return fmt.Errorf("%w %q: %s; it has %s, and gives %v",
		ErrExpression, f.name, problem, strings.Join(names, ", "), f.element.typ)
}
