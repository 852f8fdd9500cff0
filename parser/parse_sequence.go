package parser

import (
	"strconv"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (p *parser) sequenceOptions() (o ast.SequenceOptions) {
	for p.sequenceOption(&o) {
	}
	return o
}

// sequenceOption reads one, if one is next.
func (p *parser) sequenceOption(o *ast.SequenceOptions) bool {
	at := p.pos()
	once := func(given bool) {
		if given {
			p.failAt(at, "conflicting or redundant options")
		}
	}
	number := func(into **int64, noise string) {
		if once(*into != nil); noise != "" {
			p.accept(noise)
		}
		*into = new(p.bigint())
	}
	switch {
	case p.accept("as"):
		once(o.Type != nil)
		o.Type = p.typeName()
	case p.accept("increment"):
		number(&o.Increment, "by")
	case p.accept("start"):
		number(&o.Start, "with")
	case p.accept("cache"):
		number(&o.Cache, "")
	case p.accept("minvalue"):
		number(&o.Min, "")
	case p.accept("maxvalue"):
		number(&o.Max, "")
	case p.acceptSeq("no", "minvalue"):
		o.NoMin = true
	case p.acceptSeq("no", "maxvalue"):
		o.NoMax = true
	case p.is("cycle"), p.isSeq("no", "cycle"):
		once(o.Cycle != nil)
		o.Cycle = new(!p.accept("no"))
		p.next()
	case p.accept("restart"):
		once(o.Restarts)
		if o.Restarts = true; p.is("with") || !p.tok.isLabel() && !p.atEnd() && !p.is(",") && !p.is(")") {
			number(&o.Restart, "with")
		}
	case p.acceptSeq("sequence", "name"):
		o.Name = new(p.name())
	case p.acceptSeq("owned", "by"):
		if o.Disowned = p.accept("none"); !o.Disowned {
			table, column := p.qualifiedColumn()
			o.OwnedBy, o.Column = &table, column
		}
	default:
		return false
	}
	return true
}

// bigint reads a whole number, which may have a sign.
func (p *parser) bigint() int64 {
	at := p.pos()
	p.accept("+")
	literal, ok := p.expr().(*ast.Literal)
	if !ok || literal.Kind != ast.Integer && literal.Kind != ast.Numeric {
		p.failAt(at, "a whole number is expected")
	}
	n, err := strconv.ParseInt(literal.Value, 10, 64)
	if err != nil {
		abort(sqlerr.New(sqlerr.NumericValueOutOfRange, "value %q is out of range for type bigint", literal.Value).At(int(at)))
	}
	return n
}

// generatedWhen reads what follows GENERATED.
func (p *parser) generatedWhen() string {
	if p.acceptSeq("by", "default") {
		return "BY DEFAULT"
	}
	p.expect("always")
	return "ALWAYS"
}

// identity reads IDENTITY and its options.
func (p *parser) identity() (o ast.SequenceOptions) {
	if p.expect("identity"); p.accept("(") {
		o = p.sequenceOptions()
		p.expect(")")
	}
	return o
}

// alterIdentity reads what ALTER COLUMN does to an identity, or returns nil.
func (p *parser) alterIdentity(at ast.Pos, column ast.Ident) ast.AlterAction {
	a := &ast.SetIdentity{Pos: at, Column: column}
	switch {
	case p.acceptSeq("drop", "identity"):
		return &ast.DropIdentity{Pos: at, Column: column, IfExists: p.ifExists()}
	case p.acceptSeq("add", "generated"):
		a.Add, a.Identity = true, p.generatedWhen()
		p.expect("as")
		a.Options = p.identity()
		return a
	case !p.is("restart") && !p.is("set"), p.startsAny(refusedColumnActions):
		return nil
	}
	for p.is("restart") || p.accept("set") {
		if p.accept("generated") {
			a.Identity = p.generatedWhen()
		} else if !p.sequenceOption(&a.Options) {
			p.unexpected()
		}
	}
	return a
}
