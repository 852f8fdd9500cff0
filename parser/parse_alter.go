package parser

import "streamsql/parser/ast"

func (p *parser) alter() ast.Statement {
	p.next()
	if s := p.accessStatement("alter"); s != nil {
		return s
	}
	s := &ast.Alter{Kind: p.objectKind("ALTER"), IfExists: p.ifExists()}
	s.Object = p.object(s.Kind)
	for more := true; more; more = p.accept(",") {
		s.Actions = append(s.Actions, p.alterActions(s.Kind)...)
	}
	return s
}

// alterActions reads one action, or the several of Flink's ADD (...) and DROP (...).
func (p *parser) alterActions(kind ast.ObjectKind) []ast.AlterAction {
	var item func(*parser) ast.AlterAction
	switch {
	case p.accept("add"):
		item = (*parser).addAction
	case p.accept("drop"):
		item = (*parser).dropAction
	default:
		return []ast.AlterAction{p.alterAction(kind)}
	}
	if p.is("(") {
		return parenList(p, item)
	}
	return []ast.AlterAction{item(p)}
}

func (p *parser) alterAction(kind ast.ObjectKind) ast.AlterAction {
	at := p.pos()
	switch {
	case p.acceptAny("pause", "suspend") != "":
		return &ast.Pause{Pos: at}
	case p.accept("resnapshot"):
		return &ast.Resnapshot{Pos: at}
	case p.accept("resume"):
		return &ast.Resume{Pos: at}
	case p.acceptSeq("rename", "to"):
		return &ast.Rename{Pos: at, To: p.ident()}
	case p.acceptSeq("rename", "constraint"):
		name := p.ident()
		p.expect("to")
		return &ast.RenameConstraint{Pos: at, Name: name, To: p.ident()}
	case p.acceptSeq("validate", "constraint"):
		return &ast.ValidateConstraint{Pos: at, Name: p.ident()}
	case p.accept("rename"):
		p.accept("column")
		column := p.ident()
		p.expect("to")
		return &ast.RenameColumn{Pos: at, Column: column, To: p.ident()}
	case p.accept("alter"):
		return p.alterColumn(at)
	case p.isSeq("modify", "watermark", "for"):
		p.next()
		return &ast.SetWatermark{Pos: at, Watermark: p.watermark()}
	case p.acceptSeq("set", "schema"):
		return &ast.SetSchema{Pos: at, Schema: p.ident()}
	case p.isSeq("set", "("):
		p.next()
		return &ast.SetOptions{Pos: at, Options: p.options()}
	case p.accept("reset"):
		return &ast.ResetOptions{Pos: at, Options: parenList(p, func(p *parser) ast.Option {
			return ast.Option{Pos: p.pos(), Key: p.optionKey()}
		})}
	case p.acceptSeq("owner", "to"):
		return &ast.SetOwner{Pos: at, Owner: p.label()}
	case kind == ast.ObjectSequence:
		if options := p.sequenceOptions(); p.pos() != at {
			return &ast.SetSequence{Pos: at, Options: options}
		}
	case kind == ast.ObjectSecret:
		return &ast.SetSecret{Pos: at, Value: p.secretValue()}
	}
	p.refuseAny("ALTER "+string(kind)+" ... ", refusedActions)
	return nil
}

func (p *parser) addAction() ast.AlterAction {
	at := p.pos()
	switch {
	case p.isSeq("watermark", "for"):
		return &ast.SetWatermark{Pos: at, Watermark: p.watermark()}
	case p.startsTableConstraint():
		return &ast.AddConstraint{Pos: at, Constraint: p.tableConstraint()}
	case p.isSeq("partition", "("):
		p.refuse(at, "ADD PARTITION", automaticHint)
	}
	p.accept("column")
	add := &ast.AddColumn{Pos: at, IfNotExists: p.ifNotExists()}
	add.Column, add.Constraints = p.columnDef()
	if p.is("first") || p.is("after") {
		p.refuse(p.pos(), "placing a new column", "A new column comes last. Use a view for another order.")
	}
	return add
}

func (p *parser) dropAction() ast.AlterAction {
	at := p.pos()
	switch {
	case p.accept("constraint"):
		return &ast.DropConstraint{Pos: at, IfExists: p.ifExists(), Name: p.ident(), Cascade: p.cascade()}
	case p.acceptSeq("primary", "key"):
		return &ast.DropConstraint{Pos: at}
	case p.accept("watermark"):
		return &ast.SetWatermark{Pos: at}
	}
	p.accept("column")
	return &ast.DropColumn{Pos: at, IfExists: p.ifExists(), Column: p.ident(), Cascade: p.cascade()}
}

func (p *parser) alterColumn(at ast.Pos) ast.AlterAction {
	if p.accept("constraint") {
		a := &ast.AlterConstraint{Pos: at, Name: p.ident(), Deferrable: p.accept("deferrable")}
		if !a.Deferrable && !p.acceptSeq("not", "deferrable") && !p.is("initially") {
			p.refuse(at, "this form of ALTER CONSTRAINT", "Drop the constraint, and add it again.")
		}
		a.Deferred = p.accept("initially") && p.expectAny("deferred", "immediate") == "deferred"
		a.Deferrable = a.Deferrable || a.Deferred
		return a
	}
	p.accept("column")
	column := p.ident()
	switch {
	case p.isSeq("set", "("), p.is("reset"):
		p.refuse(p.pos(), "an option of a column", automaticHint)
	case p.acceptSeq("set", "default"):
		return &ast.SetDefault{Pos: at, Column: column, Default: p.sourceExpr()}
	case p.acceptSeq("drop", "default"):
		return &ast.SetDefault{Pos: at, Column: column}
	case p.acceptSeq("set", "not", "null"):
		return &ast.SetNotNull{Pos: at, Column: column, NotNull: true}
	case p.acceptSeq("drop", "not", "null"):
		return &ast.SetNotNull{Pos: at, Column: column}
	case p.accept("type"), p.acceptSeq("set", "data", "type"):
		return &ast.SetType{Pos: at, Column: column, Type: p.typeName(), Using: p.exprAfter("using")}
	}
	if action := p.alterIdentity(at, column); action != nil {
		return action
	}
	p.refuseAny("ALTER COLUMN ... ", refusedColumnActions)
	return nil
}
