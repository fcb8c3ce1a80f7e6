package kernels

import (
	"context"
	"fmt"
	"strings"
)

// The compiler leaves out the definition of a struct that is only pointed to. A probe is text after the source that
// needs those definitions, so that a Go type does not depend on what the kernels' bodies happen to touch.
// DWARF has no namespaces, so a probe reaches each struct by a path from a kernel or a variable.
// Its names are of the reserved kind, so that no macro or function of the user's meets them.
const probeHead = `

template <class __T> struct __cg_core { typedef __T __type; };
template <class __T> struct __cg_core<__T *> : __cg_core<__T> {};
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

// maxProbes bounds a chain of structs that only point to each other.
const maxProbes = 16

// complete adds the definitions that a unit lacks. A struct that no probe reaches stays opaque.
func (s source) complete(ctx context.Context, u *unit, symbols ptxSymbols) (*unit, error) {
	p := probe{asked: map[string]bool{}}
	for range maxProbes {
		if !p.extend(u) {
			break
		}
		fuller, err := s.debugBuild(ctx, p.String(), symbols)
		if err != nil {
			return u, ctx.Err()
		}
		u = fuller
	}
	return u, nil
}

type probe struct {
	asked        map[string]bool // by path
	declarations strings.Builder
	needs        strings.Builder
	count        int
}

// A path leads from a C++ type through members.
type path struct {
	root    string
	members []string
}

func (p *probe) String() string {
	return probeHead + p.declarations.String() + "__global__ void __cg_probe() {\n" + p.needs.String() + "}\n"
}

// extend asks for the structs that u lacks, and reports whether any is new.
func (p *probe) extend(u *unit) bool {
	before, seen := len(p.asked), map[*cType]bool{}
	for _, k := range u.kernels {
		for i, param := range k.params {
			p.visit(param.typ, path{root: fmt.Sprintf("__cg_param<%d, %s>::__type", i, functionType(k.link))}, seen)
		}
	}
	for _, v := range u.variables {
		p.visit(v.typ, path{root: "decltype(::" + sourceName(v.link) + ")"}, seen)
	}
	return len(p.asked) > before
}

func (p *probe) visit(t *cType, at path, seen map[*cType]bool) {
	if t = t.core(); t.kind != kindRecord || seen[t] {
		return
	}
	if seen[t] = true; t.size == 0 {
		p.ask(at)
	}
	for _, m := range flatten(t) {
		p.visit(m.typ, path{at.root, append(at.members[:len(at.members):len(at.members)], m.name)}, seen)
	}
}

func (p *probe) ask(at path) {
	key := fmt.Sprint(at)
	if p.asked[key] {
		return
	}
	p.asked[key] = true
	pointer := fmt.Sprintf("(__cg_core<%s>::__type *)0", at.root)
	for _, name := range at.members {
		p.count++
		fmt.Fprintf(&p.declarations, probeMember, p.count, name)
		pointer = fmt.Sprintf("(__cg_core<decltype(__cg_member%d(%s, 0))>::__type *)0", p.count, pointer)
	}
	fmt.Fprintf(&p.needs, "__cg_need(%s, 0);\n", pointer)
}
