package image

import (
	"slices"
	"strings"
)

// A references graph says which functions and variables name which others.
type references struct {
	nodes    map[string]int
	users    [][]int // of each node
	writable []int   // the variables that a kernel may write
}

// anyFunction names a node that a call through a pointer uses. It uses every function whose address is taken.
const anyFunction = "(any function)"

func (g *references) node(name string) int {
	n, known := g.nodes[name]
	if !known {
		n = len(g.users)
		g.nodes[name] = n
		g.users = append(g.users, nil)
	}
	return n
}

func (g *references) add(user, used int) { g.users[used] = append(g.users[used], user) }

// addVariable is for one in global memory. Compiled code does not say which of those are const.
func (g *references) addVariable(name string) {
	n := g.node(name)
	if !isKnownConstant(name) {
		g.writable = append(g.writable, n)
	}
}

// isKnownConstant recognises the compiler's strings and tables, and those of NVIDIA's headers and device runtime.
func isKnownConstant(name string) bool {
	prefixes := []string{"$", "_ZT", "__cudart_", "__unnamed_", "__const_", "__const$", "__func__", "__PRETTY_FUNCTION__"}
	parts := []string{"precalc_xorwow_", "mrg32k3aM", "cudartError", "4cuda3std"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// groups numbers, from 1, the nodes that lead to a writable variable. Two that lead to the same one get the same number.
func (g *references) groups() []int {
	leaders := make([]int, len(g.users)) // each node's way to its group's leader, plus 1
	find := func(n int) int {
		for leaders[n]-1 != n {
			leaders[n] = leaders[leaders[n]-1]
			n = leaders[n] - 1
		}
		return n
	}
	var queue []int
	visit := func(n int) {
		if leaders[n] == 0 {
			leaders[n] = n + 1
			queue = append(queue, n)
		}
	}
	for _, variable := range g.writable {
		visit(variable)
	}
	for len(queue) > 0 {
		used := queue[0]
		queue = queue[1:]
		for _, user := range g.users[used] {
			visit(user)
			leaders[find(user)] = find(used) + 1
		}
	}
	for n, leader := range leaders {
		if leader != 0 {
			leaders[n] = find(n) + 1
		}
	}
	return leaders
}

// VariableGroups gives a number above 0 to each function of a cubin or PTX that reaches a variable in global memory.
// Those that reach the same variable have the same number.
func (p Part) VariableGroups() map[string]int {
	g := &references{nodes: map[string]int{}}
	switch p.Format {
	case PTX:
		g.readPTX(p.Code)
	case Cubin:
		g.readCubin(p.Code)
	}
	groups, named := g.groups(), map[string]int{}
	for name, n := range g.nodes {
		if groups[n] > 0 {
			named[name] = groups[n]
		}
	}
	return named
}
