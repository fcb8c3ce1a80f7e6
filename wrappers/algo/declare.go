package algo

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// declarations are the C++ structs that have the layouts of Go's.
type declarations struct {
	text    strings.Builder
	structs []reflect.Type // in the order of their numbers
}

// name returns the C++ type for t, and declares what that needs.
func (d *declarations) name(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Array:
		return fmt.Sprintf("::algo::Array<%s, %d>", d.name(t.Elem()), t.Len())
	case reflect.Complex64:
		return "::algo::Complex<float>"
	case reflect.Complex128:
		return "::algo::Complex<double>"
	case reflect.Struct:
		if !slices.Contains(d.structs, t) {
			d.declare(t)
		}
		return d.structName(slices.Index(d.structs, t))
	}
	name, _ := scalarName(t)
	return name
}

// structName has the Go name in it, for the compiler's messages.
func (d *declarations) structName(i int) string {
	return "::" + numbered("go", i) + "::" + ownName(d.structs[i])
}

func ownName(t reflect.Type) string {
	if name, _, _ := strings.Cut(t.Name(), "["); isUsableName(name) {
		return inASCII(name)
	}
	return "Struct"
}

func (d *declarations) declare(t reflect.Type) {
	var body strings.Builder
	var taken []string
	end := 0
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Type.Size() == 0 {
			continue
		}
		name := fieldName(t, i, taken)
		taken = append(taken, name)
		// A field without a size, which C++ cannot have, may have moved this one.
		align := f.Type.Align()
		for roundUp(end, align) < int(f.Offset) {
			align *= 2
		}
		fmt.Fprintf(&body, "\talignas(%d) %s %s;\n", align, d.name(f.Type), inASCII(name))
		end = int(f.Offset + f.Type.Size())
	}
	if roundUp(end, t.Align()) < int(t.Size()) {
		fmt.Fprintf(&body, "\tchar %s[%d];\n", unused("padding", taken), int(t.Size())-end)
	}
	fmt.Fprintf(&d.text, "namespace go%d {\nstruct alignas(%d) %s {\n%s};\n", len(d.structs), t.Align(), ownName(t), &body)
	fmt.Fprintf(&d.text, "static_assert(sizeof(%s) == %d);\n}\n", ownName(t), t.Size())
	d.structs = append(d.structs, t)
}

// fieldName is Go's, with an underscore after a word that C++ reserves. Any other that it refuses is _ and its number.
func fieldName(t reflect.Type, i int, taken []string) string {
	name := t.Field(i).Name
	switch {
	case name != "_" && isUsableName(name):
		return name
	case reserved[name]:
		name += "_"
	default:
		name = numbered("_", i)
	}
	for later := i + 1; later < t.NumField(); later++ {
		taken = append(slices.Clip(taken), t.Field(later).Name)
	}
	return unused(name, taken)
}

func unused(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)

func isUsableName(name string) bool {
	return identifier.MatchString(name) && !reserved[name] && !strings.HasPrefix(name, "__")
}

// inASCII spells out the letters and digits that Go allows in a name, and NVRTC does not. Any kind of space is a plain one.
func inASCII(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit):
			fmt.Fprintf(&out, "U%04X_", r)
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// reserved has the keywords of C++, and the macros that the kernels see.
var reserved = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
		char16_t char32_t class compl concept const consteval constexpr constinit const_cast continue co_await co_return
		co_yield decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
		goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
		public register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct
		switch template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
		volatile wchar_t while xor xor_eq _Pragma NULL INFINITY NAN INLINE ARGS`) {
		words[word] = true
	}
	return words
}()

func roundUp(n, step int) int { return divideUp(n, step) * step }

func divideUp(n, by int) int { return (n + by - 1) / by }
