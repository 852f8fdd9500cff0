package function

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// The lifters come in three forms, each for several numbers of arguments:
//
//	funcN    a function that cannot fail
//	tryN     one that can, or that returns expr.ErrNull for NULL
//	appendN  the same, but it appends its result, of any Span type, to dst
//
// Each has a loop of its own, so that a row costs one call.

// orNull turns a missing value into NULL.
func orNull[T any](value T, ok bool) (T, *sqlerr.Error) {
	if !ok {
		return value, expr.ErrNull
	}
	return value, nil
}

// results collects the values of a lifted function for a batch.
type results[R any] struct{ values []R }

func (r *results[R]) begin(f *expr.Frame) []R {
	r.values = resized(r.values, f.Len)
	if len(f.Out.Nulls) > 0 {
		clear(r.values)
	}
	return r.values
}

func (r *results[R]) fail(f *expr.Frame, row int, err *sqlerr.Error) {
	var zero R
	r.values[row] = zero
	f.Fail(row, err)
}

// endSpan takes what an append function added to f.Out.Data as a row's value.
func endSpan(f *expr.Frame, row int, data []byte, err *sqlerr.Error) int64 {
	start := len(f.Out.Data)
	if err == nil {
		err = expr.CheckSize(len(data)-start, len(data))
	}
	if err != nil {
		f.Fail(row, err)
		return 0
	}
	f.Out.Data = data
	return changelog.SpanWord(start, len(data)-start)
}

func func0[R any](r codec[R], fn func() R) body {
	return vectorized(nil, r.Type, func(*expr.Site) expr.Kernel {
		var values []R
		return func(f *expr.Frame) {
			values = resized(values, f.Len)
			for i := range values {
				values[i] = fn()
			}
			r.write(f, values)
		}
	}).total()
}

func func1[A, R any](a codec[A], r codec[R], fn func(A) R) body {
	return vectorized(types{a.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA := a.reader(s, 0)
		var out results[R]
		return func(f *expr.Frame) {
			as := readA.values(f)
			rs, nulls := out.begin(f), f.Out.Nulls
			for i := range rs {
				if !nulls.Has(i) {
					rs[i] = fn(as[i])
				}
			}
			r.write(f, rs)
		}
	}).total()
}

func try1[A, R any](a codec[A], r codec[R], fn func(A) (R, *sqlerr.Error)) body {
	return vectorized(types{a.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA := a.reader(s, 0)
		var out results[R]
		return func(f *expr.Frame) {
			as := readA.values(f)
			rs, nulls := out.begin(f), f.Out.Nulls
			for i := range rs {
				if nulls.Has(i) {
					continue
				}
				var err *sqlerr.Error
				if rs[i], err = fn(as[i]); err != nil {
					out.fail(f, i, err)
				}
			}
			r.write(f, rs)
		}
	})
}

func append1[A any](a codec[A], r codec[string],
	fn func([]byte, A) ([]byte, *sqlerr.Error),
) body {
	return vectorized(types{a.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA := a.reader(s, 0)
		return func(f *expr.Frame) {
			as := readA.values(f)
			words, nulls := f.Words(), f.Out.Nulls
			for i := range words {
				if words[i] = 0; !nulls.Has(i) {
					data, err := fn(f.Out.Data, as[i])
					words[i] = endSpan(f, i, data, err)
				}
			}
		}
	})
}

func func2[A, B, R any](a codec[A], b codec[B], r codec[R], fn func(A, B) R) body {
	return vectorized(types{a.Type, b.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB := a.reader(s, 0), b.reader(s, 1)
		var out results[R]
		return func(f *expr.Frame) {
			as, bs := readA.values(f), readB.values(f)
			rs, nulls := out.begin(f), f.Out.Nulls
			for i := range rs {
				if !nulls.Has(i) {
					rs[i] = fn(as[i], bs[i])
				}
			}
			r.write(f, rs)
		}
	}).total()
}

func try2[A, B, R any](a codec[A], b codec[B], r codec[R], fn func(A, B) (R, *sqlerr.Error)) body {
	return vectorized(types{a.Type, b.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB := a.reader(s, 0), b.reader(s, 1)
		var out results[R]
		return func(f *expr.Frame) {
			as, bs := readA.values(f), readB.values(f)
			rs, nulls := out.begin(f), f.Out.Nulls
			for i := range rs {
				if nulls.Has(i) {
					continue
				}
				var err *sqlerr.Error
				if rs[i], err = fn(as[i], bs[i]); err != nil {
					out.fail(f, i, err)
				}
			}
			r.write(f, rs)
		}
	})
}

func append2[A, B any](a codec[A], b codec[B], r codec[string],
	fn func([]byte, A, B) ([]byte, *sqlerr.Error),
) body {
	return vectorized(types{a.Type, b.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB := a.reader(s, 0), b.reader(s, 1)
		return func(f *expr.Frame) {
			as, bs := readA.values(f), readB.values(f)
			words, nulls := f.Words(), f.Out.Nulls
			for i := range words {
				if words[i] = 0; !nulls.Has(i) {
					data, err := fn(f.Out.Data, as[i], bs[i])
					words[i] = endSpan(f, i, data, err)
				}
			}
		}
	})
}

func func3[A, B, C, R any](a codec[A], b codec[B], c codec[C], r codec[R], fn func(A, B, C) R) body {
	return try3(a, b, c, r, func(a A, b B, c C) (R, *sqlerr.Error) { return fn(a, b, c), nil }).total()
}

func try3[A, B, C, R any](a codec[A], b codec[B], c codec[C], r codec[R], fn func(A, B, C) (R, *sqlerr.Error)) body {
	return vectorized(types{a.Type, b.Type, c.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB, readC := a.reader(s, 0), b.reader(s, 1), c.reader(s, 2)
		var out results[R]
		return func(f *expr.Frame) {
			as, bs, cs := readA.values(f), readB.values(f), readC.values(f)
			rs, nulls := out.begin(f), f.Out.Nulls
			for i := range rs {
				if nulls.Has(i) {
					continue
				}
				var err *sqlerr.Error
				if rs[i], err = fn(as[i], bs[i], cs[i]); err != nil {
					out.fail(f, i, err)
				}
			}
			r.write(f, rs)
		}
	})
}

func append3[A, B, C any](a codec[A], b codec[B], c codec[C], r codec[string],
	fn func([]byte, A, B, C) ([]byte, *sqlerr.Error),
) body {
	return vectorized(types{a.Type, b.Type, c.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB, readC := a.reader(s, 0), b.reader(s, 1), c.reader(s, 2)
		return func(f *expr.Frame) {
			as, bs, cs := readA.values(f), readB.values(f), readC.values(f)
			words, nulls := f.Words(), f.Out.Nulls
			for i := range words {
				if words[i] = 0; !nulls.Has(i) {
					data, err := fn(f.Out.Data, as[i], bs[i], cs[i])
					words[i] = endSpan(f, i, data, err)
				}
			}
		}
	})
}

func try4[A, B, C, D, R any](a codec[A], b codec[B], c codec[C], d codec[D], r codec[R], fn func(A, B, C, D) (R, *sqlerr.Error)) body {
	return vectorized(types{a.Type, b.Type, c.Type, d.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB, readC, readD := a.reader(s, 0), b.reader(s, 1), c.reader(s, 2), d.reader(s, 3)
		var out results[R]
		return func(f *expr.Frame) {
			as, bs, cs, ds := readA.values(f), readB.values(f), readC.values(f), readD.values(f)
			rs, nulls := out.begin(f), f.Out.Nulls
			for i := range rs {
				if nulls.Has(i) {
					continue
				}
				var err *sqlerr.Error
				if rs[i], err = fn(as[i], bs[i], cs[i], ds[i]); err != nil {
					out.fail(f, i, err)
				}
			}
			r.write(f, rs)
		}
	})
}

func append4[A, B, C, D any](a codec[A], b codec[B], c codec[C], d codec[D], r codec[string],
	fn func([]byte, A, B, C, D) ([]byte, *sqlerr.Error),
) body {
	return vectorized(types{a.Type, b.Type, c.Type, d.Type}, r.Type, func(s *expr.Site) expr.Kernel {
		readA, readB, readC, readD := a.reader(s, 0), b.reader(s, 1), c.reader(s, 2), d.reader(s, 3)
		return func(f *expr.Frame) {
			as, bs, cs, ds := readA.values(f), readB.values(f), readC.values(f), readD.values(f)
			words, nulls := f.Words(), f.Out.Nulls
			for i := range words {
				if words[i] = 0; !nulls.Has(i) {
					data, err := fn(f.Out.Data, as[i], bs[i], cs[i], ds[i])
					words[i] = endSpan(f, i, data, err)
				}
			}
		}
	})
}

// rowwise declares a function of any arity and types that works on the vectors
// themselves. For a row, fn appends one value to out, or fails and appends nothing.
func rowwise(params types, result changelog.Type, prepare func(s *expr.Site) rowFunc) body {
	return vectorized(params, result, func(s *expr.Site) expr.Kernel {
		fn := prepare(s)
		return func(f *expr.Frame) { f.AppendEach(fn) }
	})
}

type rowFunc = expr.RowFunc

// eachRow is for a rowFunc that needs no preparation.
func eachRow(fn rowFunc) func(*expr.Site) rowFunc { return func(*expr.Site) rowFunc { return fn } }
