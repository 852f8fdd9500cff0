package pattern

import "streamsql/changelog"

// PostgreSQL settles the whole match first, and then divides it from the top of the expression down.
// In a sequence each part in turn takes the longest or the shortest text that lets the others match.
// Of a repeat, only the last copy captures.

// dissector finds the groups of a match by those rules.
type dissector struct {
	simulator
	found []int
	// pool has the sets that were ever needed, of which the first used are in use.
	pool []*places
	used int
}

// places is a set of places in the text, from base on.
type places struct {
	base int
	bits changelog.Bitmap
	// seeds is the set from which this one was reached.
	seeds *places
}

func (p *places) has(at int) bool { return p.bits.Has(at - p.base) }

func (d *dissector) newPlaces(base int, seeds *places) *places {
	if d.used++; d.used > len(d.pool) {
		d.pool = append(d.pool, new(places))
	}
	p := d.pool[d.used-1]
	*p = places{base, p.bits[:0], seeds}
	return p
}

// only returns the set of one place, for use within a span that starts at from.
func (d *dissector) only(at, from int) *places {
	p := d.newPlaces(from, nil)
	p.bits.Set(at - from)
	return p
}

// copies says how often [dissector.spread] passes through a node.
type copies uint8

const (
	once copies = iota
	atMostOnce
	anyNumber
)

// spread returns the places between from and to that n leads to from seeds.
func (d *dissector) spread(n *node, c copies, way direction, from, to int, seeds *places) *places {
	reached := d.newPlaces(from, seeds)
	if c != once {
		reached.bits.Or(seeds.bits)
	}
	if way == backward {
		from, to = to, from
	}
	d.sweep(n, way, from, to, seeds, c == anyNumber, func(at int) bool {
		reached.bits.Set(at - reached.base)
		return true
	})
	return reached
}

// end returns where the match of n that starts at from prefers to end, among the allowed places from least to to.
func (d *dissector) end(n *node, from, least, to int, allowed *places) int {
	end := to
	d.sweep(n, forward, from, to, nil, false, func(at int) bool {
		if at < least || !allowed.has(at) {
			return true
		}
		end = at
		return n.prefer != shortest
	})
	return end
}

func (d *dissector) spans(n *node, from, to int) (spans bool) {
	d.sweep(n, forward, from, to, nil, false, func(at int) bool {
		spans = at == to
		return true
	})
	return spans
}

// dissect sets the groups within n, which matches from one place to another. It is meaningless if the budget runs out.
func (d *dissector) dissect(n *node, from, to int) {
	if !n.captures || d.owner.budget < 0 {
		return
	}
	switch n.kind {
	case kindGroup:
		d.found[2*n.arg], d.found[2*n.arg+1] = from, to
		d.dissect(n.subs[0], from, to)
	case kindAlternation:
		for _, sub := range n.subs {
			if d.spans(sub, from, to) {
				d.dissect(sub, from, to)
				return
			}
		}
	case kindSequence:
		rest := d.only(to, from)
		for i := len(n.subs) - 1; i > 0; i-- {
			rest = d.spread(n.subs[i], once, backward, from, to, rest)
		}
		for _, sub := range n.subs {
			end := d.end(sub, from, from, to, rest)
			d.dissect(sub, from, end)
			from, rest = end, rest.seeds
		}
	default:
		switch body := n.subs[0]; {
		case n.min > 0:
			d.dissect(body, d.afterPrefix(n, from, to), to)
		case from < to:
			d.dissect(body, d.lastCopy(n, from, to), to)
		case body.prefer != shortest && d.spans(body, from, to):
			d.dissect(body, from, to)
		}
	}
}

// afterPrefix returns where the last copy of a repeat that needs one starts: the others together take what the repeat prefers.
func (d *dissector) afterPrefix(n *node, from, to int) int {
	body, starts := n.subs[0], d.only(from, from)
	for range n.min - 1 {
		starts = d.spread(body, once, forward, from, to, starts)
	}
	if n.max == endless {
		starts = d.spread(body, anyNumber, forward, from, to, starts)
	}
	for range n.max - n.min {
		starts = d.spread(body, atMostOnce, forward, from, to, starts)
	}
	start := from
	d.sweep(body, backward, to, from, nil, false, func(at int) bool {
		if !starts.has(at) {
			return true
		}
		start = at
		return n.prefer == shortest
	})
	return start
}

// lastCopy returns where the last copy of an optional repeat starts: each takes what the body prefers, but never nothing.
func (d *dissector) lastCopy(n *node, from, to int) int {
	body, rest := n.subs[0], d.only(to, from)
	if n.max == endless {
		rest = d.spread(body, anyNumber, backward, from, to, rest)
		rest.seeds = rest
	}
	for range n.max - 1 {
		rest = d.spread(body, atMostOnce, backward, from, to, rest)
	}
	for {
		end := d.end(body, from, from+1, to, rest)
		if end == to {
			return from
		}
		from, rest = end, rest.seeds
	}
}
