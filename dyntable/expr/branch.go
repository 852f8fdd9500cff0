package expr

import (
	"math/bits"
	"slices"

	"streamsql/changelog"
)

// branch is an argument that only some rows need. A costly one has a scope of
// its own, and is computed for just those rows. A cheap one has been computed for all.
type branch struct {
	scope  *scope
	result *node
	dense  []int32
}

// eval returns a vector in which value at[k] is that of rows[k], and adds those rows' errors to errs.
func (b *branch) eval(rows []int32, errs *[]RowError) (v *changelog.Vector, at []int32) {
	if b.scope == nil {
		for _, e := range b.result.errs {
			if _, found := slices.BinarySearch(rows, e.Row); found {
				*errs = append(*errs, e)
			}
		}
		return b.result.value, rows
	}
	b.scope.rows = rows
	b.scope.run(len(rows))
	for _, e := range b.result.errs {
		*errs = append(*errs, RowError{Row: rows[e.Row], Err: e.Err})
	}
	if len(b.dense) < len(rows) {
		b.dense = changelog.Sequence(b.dense, len(rows))
	}
	return b.result.value, b.dense[:len(rows)]
}

// junction computes AND, or else OR as the negated AND of the negated arguments.
// Until the end, a row's word is 1 if no argument has decided it.
func (n *node) junction(args []branch, or bool) {
	var flip int64
	if or {
		flip = 1
	}
	var open []int32
	n.run = func(rows int) {
		words := n.out.Resize(rows)
		for i := range words {
			words[i] = 1
		}
		n.errs = n.errs[:0]
		for i := range args {
			if arg := &args[i]; arg.scope == nil && len(arg.result.value.Nulls) == 0 {
				for i, word := range arg.result.value.Words[:len(words)] {
					words[i] &= word ^ flip
				}
			} else if open = rowsWhere(open, words); len(open) > 0 {
				v, at := arg.eval(open, &n.errs)
				for k, row := range open {
					if v.IsNull(int(at[k])) {
						n.out.Nulls.Set(int(row))
					} else {
						words[row] = v.Words[at[k]] ^ flip
					}
				}
			}
		}
		n.settleJunction(flip)
	}
}

// settleJunction forgets the NULLs and errors of decided rows.
func (n *node) settleJunction(flip int64) {
	words := n.out.Words
	for w, set := range n.out.Nulls {
		for ; set != 0; set &= set - 1 {
			if row := w*64 + bits.TrailingZeros64(set); words[row] == 0 {
				n.out.Nulls.Clear(row)
			}
		}
	}
	n.errs = tidyErrors(slices.DeleteFunc(n.errs, func(e RowError) bool { return words[e.Row] == 0 }))
	if flip != 0 {
		for i := range words {
			words[i] ^= 1
		}
	}
}

// rowsWhere lists the rows whose word is 1, with no branch to mispredict.
func rowsWhere(dst []int32, words []int64) []int32 {
	dst = slices.Grow(dst[:0], len(words))[:len(words)]
	kept := 0
	for i, word := range words {
		dst[kept] = int32(i)
		kept += int(word)
	}
	return dst[:kept]
}

// chooser deals rows out to the branches of CASE or COALESCE, and gathers the results.
type chooser struct {
	*node
	// open has the rows that no branch has taken yet.
	open []int32
	// taken has the rows that the current branch took, and from where their values are.
	taken, from []int32
}

func (c *chooser) begin(rows int) {
	c.open, c.errs = changelog.Sequence(c.open, rows), c.errs[:0]
	clear(c.out.Resize(rows))
}

// dropFailed closes the rows of the errors from first on.
func (c *chooser) dropFailed(first int) {
	if first == len(c.errs) {
		return
	}
	for _, e := range c.errs[first:] {
		c.out.Nulls.Set(int(e.Row))
	}
	c.open = slices.DeleteFunc(c.open, func(row int32) bool { return c.out.IsNull(int(row)) })
}

// place makes value at[k] of b's result that of rows[k].
func (c *chooser) place(b *branch, rows, at []int32) {
	v, out := b.result.value, &c.out
	if len(rows) == 0 {
		return
	}
	if len(v.Nulls) > 0 {
		for k, row := range rows {
			if v.IsNull(int(at[k])) {
				out.Nulls.Set(int(row))
			}
		}
	}
	switch words := out.Words; {
	case len(rows) == len(words):
		copy(words, v.Words)
		out.ShareWith(v)
	case b.result.constant != nil:
		word := adoptWord(out, v, v.Words[0])
		for _, row := range rows {
			words[row] = word
		}
	case out.Type.Kind.Layout() == changelog.Fixed:
		for k, row := range rows {
			words[row] = v.Words[at[k]]
		}
	default:
		for k, row := range rows {
			if len(out.Data) <= maxBatchBytes {
				words[row] = adoptWord(out, v, v.Words[at[k]])
			} else if !out.IsNull(int(row)) {
				out.Nulls.Set(int(row))
				c.errs = append(c.errs, RowError{Row: row, Err: errBatchTooLarge})
			}
		}
	}
}

// adoptWord returns out's word for a word of v, having copied any bytes.
func adoptWord(out, v *changelog.Vector, word int64) int64 {
	if word&1 == 0 || out.Type.Kind.Layout() == changelog.Fixed {
		return word
	}
	offset, length := changelog.SpanOf(word)
	out.Data = append(out.Data, v.Data[offset:offset+length]...)
	return changelog.SpanWord(len(out.Data)-length, length)
}

func (c *chooser) take(b *branch, rows []int32) {
	if len(rows) > 0 {
		_, at := b.eval(rows, &c.errs)
		c.place(b, rows, at)
	}
}

// split moves the open rows for which the condition is true to taken.
func (c *chooser) split(condition *changelog.Vector, at []int32) {
	open, taken := c.open, slices.Grow(c.taken[:0], len(c.open))[:len(c.open)]
	words, nulls := condition.Words, condition.Nulls
	yes := 0
	for k, row := range open {
		hit := int(words[at[k]])
		if nulls.Has(int(at[k])) {
			hit = 0
		}
		taken[yes], open[k-yes] = row, row
		yes += hit
	}
	c.open, c.taken = open[:len(open)-yes], taken[:yes]
}

func (n *node) choose(args []branch) {
	c := &chooser{node: n}
	n.run = func(rows int) {
		c.begin(rows)
		for i := 0; i+1 < len(args) && len(c.open) > 0; i += 2 {
			known := len(n.errs)
			c.split(args[i].eval(c.open, &n.errs))
			c.dropFailed(known)
			c.take(&args[i+1], c.taken)
		}
		c.take(&args[len(args)-1], c.open)
		n.errs = tidyErrors(n.errs)
	}
}

func (n *node) coalesce(args []branch) {
	c := &chooser{node: n}
	n.run = func(rows int) {
		c.begin(rows)
		for i := 0; i+1 < len(args) && len(c.open) > 0; i++ {
			known := len(n.errs)
			v, at := args[i].eval(c.open, &n.errs)
			if len(v.Nulls) == 0 {
				c.place(&args[i], c.open, at)
				c.open = c.open[:0]
				break
			}
			open := c.open[:0]
			c.taken, c.from = c.taken[:0], c.from[:0]
			for k, row := range c.open {
				if v.IsNull(int(at[k])) {
					open = append(open, row)
				} else {
					c.taken, c.from = append(c.taken, row), append(c.from, at[k])
				}
			}
			c.open = open
			c.dropFailed(known)
			c.place(&args[i], c.taken, c.from)
		}
		c.take(&args[len(args)-1], c.open)
		n.errs = tidyErrors(n.errs)
	}
}
