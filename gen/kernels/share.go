package kernels

import "slices"

// shareTypes makes the units use one cType for a struct or an enum that they declare alike, so that Go has it once.
func shareTypes(units []*unit) {
	known := map[string][]*cType{} // by name, from the units before
	for _, u := range units {
		own := u.namedTypes()
		replaced, used := map[*cType]*cType{}, map[*cType]bool{}
		for _, t := range own {
			candidates := known[typeKey(t)]
			// Two types of one unit stay two, however alike they are.
			at := slices.IndexFunc(candidates, func(other *cType) bool { return !used[other] && alike(t, other, pairs{}) })
			if at >= 0 {
				replaced[t], used[candidates[at]] = candidates[at], true
			}
		}
		u.eachType(func(t **cType) {
			if shared := replaced[*t]; shared != nil {
				*t = shared
			}
		})
		for _, t := range own {
			if replaced[t] == nil {
				known[typeKey(t)] = append(known[typeKey(t)], t)
			}
		}
	}
}

// typeKey drops what differs between files: the numbers of unnamed types, and an anonymous namespace.
func typeKey(t *cType) string {
	if madeUp.MatchString(t.name) {
		return ""
	}
	return sourceName(t.name)
}

// pairs are the types that are taken to be alike while their members are compared.
type pairs map[[2]*cType]bool

func alike(a, b *cType, assumed pairs) bool {
	a, b = a.resolved(), b.resolved()
	if a == b || assumed[[2]*cType{a, b}] {
		return true
	}
	if a.kind != b.kind || a.size != b.size || a.length != b.length || !slices.Equal(a.values, b.values) {
		return false
	}
	assumed[[2]*cType{a, b}] = true
	switch a.kind {
	case kindPointer, kindArray:
		return alike(a.elem, b.elem, assumed)
	case kindRecord, kindEnum:
		return typeKey(a) == typeKey(b) && slices.EqualFunc(flatten(a), flatten(b), func(x, y member) bool {
			return x.name == y.name && x.offset == y.offset && x.bit == y.bit && x.bits == y.bits && alike(x.typ, y.typ, assumed)
		})
	}
	return true
}

// eachType visits every place in u that refers to a type, and goes on into the type that the place then has.
func (u *unit) eachType(visit func(**cType)) {
	seen := map[*cType]bool{}
	var walk func(**cType)
	walk = func(place **cType) {
		if *place == nil {
			return
		}
		visit(place)
		t := *place
		if seen[t] {
			return
		}
		seen[t] = true
		walk(&t.elem)
		for i := range t.members {
			walk(&t.members[i].typ)
		}
	}
	for _, s := range slices.Concat(u.kernels, u.variables) {
		walk(&s.typ)
		for i := range s.params {
			walk(&s.params[i].typ)
		}
	}
}

// namedTypes lists the structs and enums that u refers to.
func (u *unit) namedTypes() (list []*cType) {
	seen := map[*cType]bool{}
	u.eachType(func(t **cType) {
		if kind := (*t).kind; (kind == kindRecord || kind == kindEnum) && !seen[*t] {
			seen[*t], list = true, append(list, *t)
		}
	})
	return list
}
