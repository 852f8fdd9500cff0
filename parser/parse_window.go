package parser

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// over reads an OVER clause, if one is next.
func (p *parser) over() *ast.Window {
	if !p.accept("over") {
		return nil
	}
	if p.is("(") {
		return p.window()
	}
	name := p.ident()
	return &ast.Window{Pos: name.Pos, Base: name, Reference: true}
}

func (p *parser) namedWindow() ast.NamedWindow {
	name := p.ident()
	p.expect("as")
	return ast.NamedWindow{Name: name, Window: p.window()}
}

var frameUnits = map[string]ast.FrameUnit{"range": ast.FrameRange, "rows": ast.FrameRows, "groups": ast.FrameGroups}

func (p *parser) window() *ast.Window {
	w := &ast.Window{Pos: p.pos()}
	p.expect("(")
	if _, isUnit := frameUnits[p.tok.key()]; p.tok.isName() && !isUnit && !p.is("partition") {
		w.Base = p.ident()
	}
	w.PartitionBy = p.partitionBy()
	w.OrderBy = p.orderBy()
	if unit, ok := frameUnits[p.tok.key()]; ok {
		w.Frame = p.frame(unit)
	}
	p.expect(")")
	return w
}

func (p *parser) partitionBy() []ast.Expr {
	if !p.accept("partition") {
		return nil
	}
	p.expect("by")
	return p.exprList()
}

func (p *parser) frame(unit ast.FrameUnit) *ast.Frame {
	f := &ast.Frame{Pos: p.pos(), Unit: unit, End: ast.Bound{Kind: ast.CurrentRow}}
	p.next()
	between := p.accept("between")
	f.Start = p.bound()
	if between {
		p.expect("and")
		f.End = p.bound()
	}
	if fault := frameFault(f.Start.Kind, f.End.Kind, between); fault != "" {
		abort(sqlerr.New(sqlerr.WindowingError, "%s", fault).At(int(f.Pos)))
	}
	if p.accept("exclude") {
		switch p.expectAny("current", "group", "ties", "no") {
		case "current":
			p.expect("row")
			f.Exclude = ast.ExcludeCurrentRow
		case "group":
			f.Exclude = ast.ExcludeGroup
		case "ties":
			f.Exclude = ast.ExcludeTies
		default:
			p.expect("others")
		}
	}
	return f
}

// frameFault says what is wrong with a pair of bounds, or returns "".
func frameFault(start, end ast.BoundKind, between bool) string {
	switch {
	case start == ast.UnboundedFollowing:
		return "frame start cannot be UNBOUNDED FOLLOWING"
	case end == ast.UnboundedPreceding:
		return "frame end cannot be UNBOUNDED PRECEDING"
	case start <= end:
		return ""
	case !between:
		return "frame starting from following row cannot end with current row"
	case start == ast.CurrentRow:
		return "frame starting from current row cannot have preceding rows"
	}
	return "frame starting from following row cannot have preceding rows"
}

func (p *parser) bound() ast.Bound {
	switch {
	case p.acceptSeq("unbounded", "preceding"):
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case p.acceptSeq("unbounded", "following"):
		return ast.Bound{Kind: ast.UnboundedFollowing}
	case p.acceptSeq("current", "row"):
		return ast.Bound{Kind: ast.CurrentRow}
	}
	offset := p.expr()
	if p.expectAny("preceding", "following") == "preceding" {
		return ast.Bound{Kind: ast.Preceding, Offset: offset}
	}
	return ast.Bound{Kind: ast.Following, Offset: offset}
}
