package kernels

import (
	"context"
	"fmt"
	"strings"
)

// The compiler leaves out the definition of a struct that is only pointed to. A probe is text after the source that
// needs those definitions, so that a Go type does not depend on what the kernels' bodies happen to touch.
// DWARF has no namespaces, so a probe reaches each struct by a path from a kernel or a variable.
const probeHead = `

namespace cudagen_probe {
template <class T> struct core { typedef T type; };
template <class T> struct core<T *> : core<T> {};
template <class T> struct core<const T> : core<T> {};
template <class T> struct core<volatile T> : core<T> {};
template <class T> struct core<const volatile T> : core<T> {};
template <class T, size_t N> struct core<T[N]> : core<T> {};
template <class T, size_t N> struct core<const T[N]> : core<T> {};
template <int I, class F> struct param;
template <class T, class... U> struct param<0, void(T, U...)> { typedef T type; };
template <int I, class T, class... U> struct param<I, void(T, U...)> : param<I - 1, void(U...)> {};
template <class T> __device__ auto need(T *p, int) -> decltype(void(sizeof(T))) { p++; }
__device__ void need(void *, long) {}
`

// probeMember declares a function whose result has the type of a member, or void if that is private.
const probeMember = `template <class T> __device__ auto member%[1]d(T *p, int) -> decltype(p->%[2]s) *;
__device__ void *member%[1]d(void *, long);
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
	return probeHead + p.declarations.String() + "__global__ void all() {\n" + p.needs.String() + "}\n}\n"
}

// extend asks for the structs that u lacks, and reports whether any is new.
func (p *probe) extend(u *unit) bool {
	before, seen := len(p.asked), map[*cType]bool{}
	for _, k := range u.kernels {
		for i, param := range k.params {
			p.visit(param.typ, path{root: fmt.Sprintf("param<%d, %s>::type", i, functionType(k.link))}, seen)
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
	pointer := fmt.Sprintf("(core<%s>::type *)0", at.root)
	for _, name := range at.members {
		p.count++
		fmt.Fprintf(&p.declarations, probeMember, p.count, name)
		pointer = fmt.Sprintf("(core<decltype(member%d(%s, 0))>::type *)0", p.count, pointer)
	}
	fmt.Fprintf(&p.needs, "need(%s, 0);\n", pointer)
}
