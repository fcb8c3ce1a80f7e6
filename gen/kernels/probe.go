package kernels

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// The compiler leaves out the definition of a struct that is only pointed to. A probe is text after the source that
// needs those definitions, so that a Go type does not depend on what the kernels' bodies happen to touch.
// DWARF has no namespaces, so a probe reaches each struct by a path from a kernel or a variable.
// Its names are of the reserved kind, so that no macro or function of the user's meets them.
const probeHead = `

template <class __T> struct __cg_core { typedef __T __type; };
template <class __T> struct __cg_core<__T *> : __cg_core<__T> {};
template <class __T> struct __cg_core<__T *__restrict__> : __cg_core<__T> {};
template <class __T> struct __cg_core<const __T> : __cg_core<__T> {};
template <class __T> struct __cg_core<volatile __T> : __cg_core<__T> {};
template <class __T> struct __cg_core<const volatile __T> : __cg_core<__T> {};
template <class __T, size_t __n> struct __cg_core<__T[__n]> : __cg_core<__T> {};
template <class __T, size_t __n> struct __cg_core<const __T[__n]> : __cg_core<__T> {};
template <int __i, class __F> struct __cg_param;
template <class __T, class... __U> struct __cg_param<0, void(__T, __U...)> { typedef __T __type; };
template <int __i, class __T, class... __U> struct __cg_param<__i, void(__T, __U...)> : __cg_param<__i - 1, void(__U...)> {};
template <class __T> __device__ auto __cg_need(__T *__p, int) -> decltype(void(sizeof(__T))) { __p++; }
__device__ void __cg_need(void *, long) {}
`

// probeMember declares a function whose result points to the type of a member, or to void if that is private.
const probeMember = `template <class __T> __device__ auto __cg_member%[1]d(__T *__p, int) -> decltype(__p->%[2]s) *;
__device__ void *__cg_member%[1]d(void *, long);
`

// maxProbes bounds the further compiles: one for each link in a chain of structs that only point to each other.
const maxProbes = 32

// complete repeats a debug build until its unit has the definitions that it lacks. A struct that no probe reaches stays opaque.
func complete(ctx context.Context, debugBuild func(probe string) (*unit, error)) (*unit, error) {
	u, err := debugBuild("")
	if err != nil {
		return nil, err
	}
	p, accepted := probe{asked: map[string]bool{}}, probeHead
	var batches [][]string
	for range maxProbes {
		if questions := p.extend(u); len(questions) > 0 {
			batches = append(batches, questions)
		}
		if len(batches) == 0 {
			break
		}
		batch := batches[0]
		batches = batches[1:]
		text := accepted + strings.Join(batch, "")
		switch fuller, err := debugBuild(text); {
		case err == nil:
			u, accepted = fuller, text
		case ctx.Err() != nil:
			return nil, err
		case len(batch) > 1: // a path that C++ refuses must not spoil the others
			batches = append(batches, batch[:len(batch)/2], batch[len(batch)/2:])
		}
	}
	return u, nil
}

type probe struct {
	asked     map[string]bool // by path
	questions []string        // the text for each new path
	count     int             // for unique names
}

// A path leads from a C++ type through members.
type path struct {
	root    string
	members []string
}

// extend returns a question for each struct that u lacks, and that has not been asked for.
func (p *probe) extend(u *unit) []string {
	p.questions = nil
	seen := map[*cType]bool{}
	for _, k := range u.kernels {
		for i, param := range k.params {
			p.visit(param.typ, path{root: fmt.Sprintf("__cg_param<%d, %s>::__type", i, functionType(k.link))}, seen)
		}
	}
	for _, v := range u.variables {
		p.visit(v.typ, path{root: "decltype(::" + sourceName(v.link) + ")"}, seen)
	}
	return p.questions
}

func (p *probe) visit(t *cType, at path, seen map[*cType]bool) {
	if t = t.core(); t.kind != kindRecord || seen[t] {
		return
	}
	if seen[t] = true; t.size == 0 {
		p.ask(at)
	}
	for _, m := range flatten(t) {
		p.visit(m.typ, path{at.root, append(slices.Clip(at.members), m.name)}, seen)
	}
}

func (p *probe) ask(at path) {
	key := fmt.Sprint(at)
	if p.asked[key] {
		return
	}
	p.asked[key] = true
	text, pointer := "", fmt.Sprintf("(__cg_core<%s>::__type *)0", at.root)
	for _, name := range at.members {
		p.count++
		text += fmt.Sprintf(probeMember, p.count, name)
		pointer = fmt.Sprintf("(__cg_core<decltype(__cg_member%d(%s, 0))>::__type *)0", p.count, pointer)
	}
	p.count++
	p.questions = append(p.questions, text+fmt.Sprintf("__global__ void __cg_probe%d() { __cg_need(%s, 0); }\n", p.count, pointer))
}
