package jit

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// probeSource declares a template whose instances have a kernel's type in their mangled names.
// Its names are of the reserved kind, so that no macro of the user's meets them.
const probeSource = "\n\ntemplate <class __cudagen_T> __global__ void __cudagen_signature(__cudagen_T *) {}\n"

// syntaxOnly stops NVRTC after its front end.
const syntaxOnly = "--fdevice-syntax-only"

// A question asks NVRTC for the type of one kernel.
type question struct {
	symbol   string
	spelling string // of the kernel in C++
}

func (q question) instance() string { return "__cudagen_signature<decltype(" + q.spelling + ")>" }

// failedIn reports whether a log quotes the line that NVRTC makes of one of the question's names.
func (q question) failedIn(log string) bool {
	const pragma = "#pragma nv_mangled_name "
	return strings.Contains(log, pragma+q.spelling+"\n") || strings.Contains(log, pragma+q.instance()+"\n")
}

// probe asks for the type of each kernel that C++ can name: by its extern "C" symbol, or by the user's expression.
func (rec *recording) probe(ctx context.Context, names map[string]string) {
	spelling := map[string]string{}
	for _, expression := range slices.Sorted(maps.Keys(names)) {
		spelling[names[expression]] = strings.TrimLeft(expression, "& \t")
	}
	var questions []question
	for _, symbol := range rec.left() {
		switch {
		case spelling[symbol] != "":
			questions = append(questions, question{symbol, spelling[symbol]})
		case !strings.HasPrefix(symbol, "_Z"):
			questions = append(questions, question{symbol, symbol})
		}
	}
	rec.askAll(ctx, questions)
}

// askAll gets every answer that there is, although one name that is overloaded or in a namespace fails a whole compile.
func (rec *recording) askAll(ctx context.Context, questions []question) {
	if len(questions) == 0 || ctx.Err() != nil {
		return
	}
	log, err := rec.ask(ctx, questions)
	if err == nil || len(questions) == 1 {
		return
	}
	rest := slices.DeleteFunc(slices.Clone(questions), func(q question) bool { return q.failedIn(log) })
	if len(rest) < len(questions) {
		rec.askAll(ctx, rest)
		return
	}
	// The log blames no name. Halving finds it, unless the probe itself does not compile.
	if _, err := rec.ask(ctx, nil); err != nil {
		return
	}
	half := len(questions) / 2
	rec.askAll(ctx, questions[:half])
	rec.askAll(ctx, questions[half:])
}

// ask runs one compile, and notes its answers.
func (rec *recording) ask(ctx context.Context, questions []question) (log string, err error) {
	r := rec.request.as(PTX)
	r.source, r.names, r.namesOnly = r.source+probeSource, nil, true
	r.flags = append(r.flags, when(rec.compiler.checksSyntax(), syntaxOnly)...)
	for _, q := range questions {
		r.names = append(r.names, q.spelling, q.instance())
	}
	answer, _, err := rec.compiler.runMended(ctx, r)
	for _, q := range questions {
		types, ok := image.TemplateArgumentParams(answer.Names[q.instance()])
		if ok && answer.Names[q.spelling] == q.symbol { // the name may lead to another function
			rec.note(q.symbol, types)
		}
	}
	return answer.Log, err
}
