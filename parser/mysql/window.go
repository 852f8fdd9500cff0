package mysql

import (
	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

var frameUnits = map[tidb.FrameType]ast.FrameUnit{tidb.Rows: ast.FrameRows, tidb.Ranges: ast.FrameRange, tidb.Groups: ast.FrameGroups}

func (t *translator) window(spec *tidb.WindowSpec) *ast.Window {
	w := &ast.Window{Pos: t.near, Base: t.ident(spec.Ref)}
	if spec.OnlyAlias {
		w.Base, w.Reference = t.ident(spec.Name), true
	}
	if spec.PartitionBy != nil {
		w.PartitionBy = each(spec.PartitionBy.Items, t.key)
	}
	if w.OrderBy = t.order(spec.OrderBy); spec.Frame != nil {
		f := &ast.Frame{Pos: t.near, Unit: frameUnits[spec.Frame.Type], Start: t.bound(&spec.Frame.Extent.Start), End: t.bound(&spec.Frame.Extent.End)}
		if f.Start.Kind > f.End.Kind || f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding {
			fail(t.near, sqlerr.WindowingError, "a frame cannot start after its end")
		}
		w.Frame = f
	}
	return w
}

func (t *translator) bound(b *tidb.FrameBound) ast.Bound {
	switch {
	case b.Type == tidb.CurrentRow:
		return ast.Bound{Kind: ast.CurrentRow}
	case b.UnBounded && b.Type == tidb.Preceding:
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case b.UnBounded:
		return ast.Bound{Kind: ast.UnboundedFollowing}
	}
	bound := ast.Bound{Kind: ast.Following, Offset: t.expr(b.Expr)}
	if b.Type == tidb.Preceding {
		bound.Kind = ast.Preceding
	}
	if b.Unit != tidb.TimeUnitInvalid {
		bound.Offset = call(t.near, "interval of", bound.Offset, t.literal(ast.String, b.Unit.String()))
	}
	return bound
}
