package pattern

// starts says where a match can begin.
type starts struct {
	anchored bool
	// bytes has those that can be first.
	bytes [256]bool
	// literal is in every match, from least to most bytes after its start.
	literal     needle
	least, most int
}

func startsOf(tree *node) (s starts) {
	first := tree.first
	if tree.least == 0 {
		first = anyCharacter.first
	}
	for b := range s.bytes {
		s.bytes[b] = first.has(byte(b))
	}
	least, most := 0, 0
	for i, part := range flatten(nil, tree) {
		s.anchored = s.anchored || i == 0 && part.kind == kindAssertion && assertion(part.arg) == textStart
		losesPlace := most >= unbounded && s.literal.text != "" && s.most < unbounded
		if len(part.text) > len(s.literal.text) && !losesPlace {
			s.literal, s.least, s.most = newNeedle(part.text), least, most
		}
		least, most = least+part.least, most+part.most
	}
	return s
}

// next returns the first run of places from at on where a match may start. If there is none, it is past the end.
func (s *starts) next(text string, at int) (first, last int) {
	first, last = len(text)+1, len(text)
	switch {
	case s.anchored && at == 0:
		return 0, 0
	case s.anchored || at+s.least > len(text):
		return first, last
	case s.literal.text == "":
		return at, last
	}
	ahead := s.literal.index(text[at+s.least:])
	switch {
	case ahead < 0:
		return first, last
	case s.most >= unbounded:
		return at, at + ahead
	}
	return max(at, at+ahead+s.least-s.most), at + ahead
}
