package aggregate

import (
	"math"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// percentiler is percentile_cont and percentile_disc.
type percentiler struct {
	ordering
	continuous bool
	// fractions is nil if the direct argument is NULL.
	fractions *changelog.Vector
	array     bool
	shape     changelog.Shape
	// results and neighbours hold values of the argument's type.
	results, neighbours *changelog.Vector
}

func newPercentiler(u use, continuous bool) (Function, error) {
	direct, err := expr.Value(u.Direct[0], u.env)
	if err != nil {
		return Function{}, err
	}
	p := &percentiler{
		ordering: u.withinGroup(), continuous: continuous, array: direct.Type.Kind == changelog.Array,
		results: changelog.NewVector(u.args[0]), neighbours: changelog.NewVector(u.args[0]),
	}
	if !direct.IsNull(0) {
		p.fractions = changelog.NewVector(changelog.Float8.Type())
		elements := changelog.AppendValue(nil, direct, 0)
		if p.array {
			elements, p.shape = direct.Bytes(0), changelog.ShapeOf(direct.Bytes(0))
		}
		p.fractions.ReadAll(elements)
	}
	return Function{Ordered: p}, nil
}

func (p *percentiler) Result(rows Rows, out *changelog.Vector) *sqlerr.Error {
	if p.fractions == nil {
		return null(out)
	}
	p.results.Reset()
	for i, fraction := range p.fractions.Floats() {
		switch {
		case !p.fractions.IsNull(i) && !(fraction >= 0 && fraction <= 1):
			return fail(out, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction))
		case p.fractions.IsNull(i) || rows.Len() == 0:
			p.results.AppendNull()
		case !p.continuous:
			p.results.ReadValue(rows.At(max(0, int64(math.Ceil(fraction*float64(rows.Len())))-1)))
		default:
			if err := p.interpolate(rows, fraction*float64(rows.Len()-1)); err != nil {
				return fail(out, err)
			}
		}
	}
	switch {
	case rows.Len() == 0:
		return null(out)
	case !p.array:
		out.AppendFrom(p.results, 0)
		return nil
	}
	out.AppendShaped(p.shape, []*changelog.Vector{p.results})
	return nil
}

// interpolate appends to the results the value at a position that may lie between two rows.
func (p *percentiler) interpolate(rows Rows, position float64) *sqlerr.Error {
	whole, part := math.Modf(position)
	if part == 0 {
		p.results.ReadValue(rows.At(int64(whole)))
		return nil
	}
	p.neighbours.Reset()
	p.neighbours.ReadValue(rows.At(int64(whole)))
	p.neighbours.ReadValue(rows.At(int64(whole) + 1))
	if p.neighbours.Type.Kind != changelog.Interval {
		low, high := p.neighbours.Floats()[0], p.neighbours.Floats()[1]
		p.results.AppendFloat(low + float64(part*(high-low)))
		return nil
	}
	low := p.neighbours.Interval(0)
	result, err := p.neighbours.Interval(1).Sub(low)
	if err == nil {
		result, err = result.Mul(part)
	}
	if err == nil {
		result, err = result.Add(low)
	}
	p.results.AppendInterval(result)
	return err
}
