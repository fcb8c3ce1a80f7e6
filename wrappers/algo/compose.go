package algo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

//go:embed kernels/*.cu
var kernelFiles embed.FS

// An algorithm is the kernels of one module.
type algorithm struct {
	needs   []string // the files before its roles, but for those that all have
	files   []string
	kernels []string
	roles   []string // the names that its source expects
	tune    func(r recipe, d *device) shape
}

// A recipe is an algorithm with a node for each of its roles.
type recipe struct {
	*algorithm
	parts []*node
}

// A unit is the source of a recipe. From top to bottom it has the files that all share, Go's structs, the user's
// expressions, the tuning, the files that the algorithm needs, the roles, and the algorithm.
type unit struct {
	types     declarations
	fields    []string // of Args
	functions []*node
	code      strings.Builder // of those
}

func (r recipe) source(s shape) (string, *unit, error) {
	u := new(unit)
	var roles strings.Builder
	for i, part := range r.parts {
		if part.form == constantForm {
			fmt.Fprintf(&roles, "constexpr auto %s = %s;\n", r.roles[i], part.name)
		} else {
			fmt.Fprintf(&roles, "using %s = %s;\n", r.roles[i], u.spell(part))
		}
	}
	for _, f := range u.functions {
		if err := checkFunction(f); err != nil {
			return "", nil, err
		}
	}
	text := files("numbers", "order", "source", "monoid", "warp") +
		"#line 1 \"generated\"\n" + u.types.text.String() + u.code.String() +
		"namespace algo {\n" + s.constants() +
		"struct Args {\n" + strings.Join(u.fields, "") + "\tu64 end;\n};\n}\n" +
		files(r.needs...) +
		"#line 1 \"roles\"\nnamespace algo {\n" + roles.String() + "}\n" +
		files(r.files...)
	return text, u, nil
}

func files(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := kernelFiles.ReadFile("kernels/" + name + ".cu") // a test compiles every algorithm
		fmt.Fprintf(&text, "#line 1 \"%s.cu\"\n%s", name, content)
	}
	return text.String()
}

// spell returns a node's C++ type. It meets the leaves in the order of appendArgs.
func (u *unit) spell(n *node) string {
	switch n.form {
	case typeForm:
		return u.types.name(n.element.typ)
	case bufferForm:
		return u.leaf("Buffer", n, "*")
	case valueForm:
		return u.leaf("Value", n, "")
	case functionForm:
		return u.function(n)
	}
	if len(n.children) == 0 {
		return n.name
	}
	args := make([]string, len(n.children))
	for i, child := range n.children {
		args[i] = u.spell(child)
	}
	return n.name + "<" + strings.Join(args, ", ") + ">"
}

func (u *unit) leaf(template string, n *node, star string) string {
	t, field := u.types.name(n.element.typ), numbered("field", len(u.fields))
	u.fields = append(u.fields, fmt.Sprintf("\talignas(8) const %s%s %s;\n", t, star, field))
	return fmt.Sprintf("%s<%s, &Args::%s>", template, t, field)
}

// function writes an expression's struct. It is no template, and has a file name of its own, so that the compiler
// reports a mistake there and at once.
func (u *unit) function(f *node) string {
	params := make([]string, len(f.params))
	for i, p := range f.params {
		params[i] = fmt.Sprintf("const %s& %s", u.types.name(p.element.wide().typ), inASCII(p.name))
	}
	result := u.types.name(f.element.typ)
	before, after := "::algo::convert<"+result+">(::algo::number((", ")))"
	if f.element.class == compound {
		before, after = "", ""
	}
	number := len(u.functions)
	u.functions = append(u.functions, f)
	fmt.Fprintf(&u.code, "#line 1 \"expression %d\"\n", number)
	fmt.Fprintf(&u.code, "namespace user%d {\nusing namespace ::algo::names;\n%s", number, u.structNames(f))
	inlining := "INLINE"
	if isLengthy(f.name) {
		inlining = "__device__ __noinline__"
	}
	fmt.Fprintf(&u.code, "struct Function_ {\nstatic %s %s call(%s) {\n", inlining, result, strings.Join(params, ", "))
	fmt.Fprintf(&u.code, "return %s\n%s\n%s;\n}\n};\n}\n", before, forCompiler(f.name), after)
	u.code.WriteString("#line 1 \"generated\"\n")
	return fmt.Sprintf("::user%d::Function_", number)
}

var lengthyCall = regexp.MustCompile(`\b(?:pow|a?(?:sin|cos|tan)(?:h|2|pi|cos)?|[lt]gamma|erf\w*|normcdf\w*|[jy][01n]|cyl_\w+|fmod|rem\w+)f?\s*\(`)

// isLengthy reports whether an expression is too much code to repeat for each of a thread's elements. It then takes long
// enough that a call costs little.
func isLengthy(expression string) bool {
	return len(expression) > 512 || lengthyCall.MatchString(expression)
}

// structNames lets an expression name the structs so far. Of two with one name, its own result has that.
func (u *unit) structNames(f *node) string {
	var text strings.Builder
	taken := map[string]bool{"Function_": true}
	for _, t := range slices.Concat([]reflect.Type{f.element.typ}, u.types.structs) {
		if name := ownName(t); t.Kind() == reflect.Struct && !taken[name] {
			taken[name] = true
			fmt.Fprintf(&text, "using %s;\n", u.types.name(t))
		}
	}
	return text.String()
}

func (r recipe) compile(ctx context.Context, arch cuda.Arch, s shape) (kernel.Image, error) {
	text, u, err := r.source(s)
	if err != nil {
		return kernel.Image{}, err
	}
	opts := jit.Options{
		Arch: arch, FileName: "algo.cu", StandardHeaders: jit.HeadersNever,
		// A fused product and sum would make an element's value depend on the kernel that computes it.
		Flags: []string{"--std=c++17", "--fmad=false"},
	}
	for _, name := range r.kernels {
		opts.Names = append(opts.Names, "algo::"+name)
	}
	image, err := jit.Compile(ctx, text, opts)
	if failure := new(jit.Error); errors.As(err, &failure) {
		return image, cmp.Or(u.blame(failure.Log), err)
	}
	return image, err
}

var diagnostic = regexp.MustCompile(`(?m)^(?:expression (\d+)|[\w.]+)\(\d+\): (?:catastrophic )?error[^:\n]*: (.*)`)

// blame returns the compiler's first error as one of an expression, or nil if it is not in any.
func (u *unit) blame(log string) error {
	found := diagnostic.FindStringSubmatch(log)
	if found == nil {
		return nil
	}
	number, err := strconv.Atoi(found[1])
	if err != nil {
		return nil //nolint:nilerr // it is in another file
	}
	problem := strings.TrimRight(found[2], ": \r")
	if strings.Contains(problem, "algo::number") {
		problem = "its value is not a number"
	}
	return expressionError(u.functions[number], problem)
}
