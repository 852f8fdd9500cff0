package changelog

// Bitmap is a set of row numbers. Rows past its end are not in it, so the
// empty Bitmap is the empty set for any number of rows.
type Bitmap []uint64

// Has reports whether row i is in the set.
func (m Bitmap) Has(i int) bool {
	w := uint(i) >> 6
	return w < uint(len(m)) && m[w]>>(uint(i)&63)&1 != 0
}

// Set adds row i.
func (m *Bitmap) Set(i int) {
	for len(*m) <= i>>6 {
		*m = append(*m, 0)
	}
	(*m)[i>>6] |= 1 << (uint(i) & 63)
}

// Clear removes row i.
func (m Bitmap) Clear(i int) {
	if i>>6 < len(m) {
		m[i>>6] &^= 1 << (uint(i) & 63)
	}
}

// Or adds the rows of o.
func (m *Bitmap) Or(o Bitmap) {
	for len(*m) < len(o) {
		*m = append(*m, 0)
	}
	for i, w := range o {
		(*m)[i] |= w
	}
}

// Truncate removes row n and all after it.
func (m *Bitmap) Truncate(n int) {
	if w := n >> 6; w < len(*m) {
		(*m)[w] &= 1<<(uint(n)&63) - 1
		*m = (*m)[:(n+63)>>6]
	}
}
