package image

// readPTX relies on PTX's rule that a name is declared before it is used.
func (g *references) readPTX(code []byte) {
	functions := map[int]bool{}
	for s := newScanner(code); !s.ended(); {
		var name string
		switch string(s.next()) {
		case ".entry":
			name = string(s.next())
			s.kernel()
		case ".func":
			name = s.function()
			functions[g.node(name)] = true
		case ".global":
			name = s.declaration().name
			g.addVariable(name)
		case ".const":
			name = s.declaration().name
		default:
			continue
		}
		g.readDefinition(s, g.node(name), functions)
	}
}

// readDefinition reads a function's body or a variable's initial value.
func (g *references) readDefinition(s *scanner, user int, functions map[int]bool) {
	inCall := false
	for depth := 0; !s.ended(); {
		token := s.next()
		// The "add" of "add.s32" is no kernel's name.
		if used, known := g.nodes[string(token)]; known && !s.atDirective() {
			g.add(user, used)
			if functions[used] && !inCall {
				g.add(g.node(anyFunction), used)
			}
		}
		switch string(token) {
		case "call":
			inCall = true
		case ".callprototype":
			g.add(user, g.node(anyFunction))
		case "{":
			depth++
		case "}":
			depth--
			if depth <= 0 {
				return
			}
		case ";":
			inCall = false
			if depth == 0 {
				return
			}
		}
	}
}
