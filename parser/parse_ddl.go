package parser

import "streamsql/parser/ast"

var objectKinds = map[string]ast.ObjectKind{
	"table": ast.ObjectTable, "view": ast.ObjectView, "source": ast.ObjectSource, "sink": ast.ObjectSink,
	"job": ast.ObjectJob, "index": ast.ObjectIndex, "schema": ast.ObjectSchema, "function": ast.ObjectFunction,
	"secret": ast.ObjectSecret, "savepoint": ast.ObjectSavepoint, "sequence": ast.ObjectSequence,
}

// objectKind reads the kind of object that a verb acts on.
func (p *parser) objectKind(verb string) ast.ObjectKind {
	if p.acceptSeq("materialized", "view") {
		return ast.ObjectMaterializedView
	}
	kind, ok := objectKinds[p.tok.key()]
	if !ok {
		p.refuseAny(verb+" ", refusedObjects)
	}
	p.next()
	return kind
}

// persistence reads TEMPORARY and its kin, and reports whether the object is
// temporary. UNLOGGED only permits a loss that never happens here.
func (p *parser) persistence() (temporary bool) {
	if p.acceptAny("local", "global") != "" {
		p.expectAny("temporary", "temp")
		return true
	}
	word := p.acceptAny("temporary", "temp", "unlogged")
	if word == "temporary" && p.isSeq("system", "function") { // Flink's TEMPORARY SYSTEM FUNCTION
		p.next()
	}
	return word != "" && word != "unlogged"
}

func (p *parser) ifNotExists() bool { return p.acceptSeq("if", "not", "exists") }
func (p *parser) ifExists() bool    { return p.acceptSeq("if", "exists") }
func (p *parser) cascade() bool     { return p.acceptAny("cascade", "restrict") == "cascade" }

// withNoData reads WITH [NO] DATA, if it is next.
func (p *parser) withNoData() bool {
	return !p.acceptSeq("with", "data") && p.acceptSeq("with", "no", "data")
}

// creation is what precedes the name in a CREATE statement.
type creation struct {
	kind                              ast.ObjectKind
	orReplace, temporary, ifNotExists bool
}

func (p *parser) create() ast.Statement {
	p.next()
	if s := p.accessStatement("create"); s != nil {
		return s
	}
	at := p.pos()
	c := creation{orReplace: p.acceptSeq("or", "replace"), temporary: p.persistence()}
	unique := p.isSeq("unique", "index") && p.accept("unique")
	c.kind = p.objectKind("CREATE")
	if c.kind == ast.ObjectIndex {
		p.accept("concurrently")
	}
	c.ifNotExists = p.ifNotExists()
	switch c.kind {
	case ast.ObjectTable, ast.ObjectSource, ast.ObjectSink:
		return p.createTable(c)
	case ast.ObjectView, ast.ObjectMaterializedView:
		return p.createView(c)
	case ast.ObjectFunction:
		return p.createFunction(c)
	case ast.ObjectSequence:
		if !c.orReplace {
			return &ast.CreateSequence{Temporary: c.temporary, IfNotExists: c.ifNotExists, Name: p.name(), Options: p.sequenceOptions()}
		}
	}
	if c.temporary {
		p.failAt(at, "TEMPORARY does not apply to CREATE %s", c.kind)
	}
	switch c.kind {
	case ast.ObjectJob:
		return p.createJob(c)
	case ast.ObjectSecret:
		return &ast.CreateSecret{OrReplace: c.orReplace, IfNotExists: c.ifNotExists, Name: p.secretName(), Value: p.secretValue()}
	}
	if c.orReplace {
		p.failAt(at, "OR REPLACE does not apply to CREATE %s", c.kind)
	}
	switch c.kind {
	case ast.ObjectIndex:
		return p.createIndex(&ast.CreateIndex{Unique: unique, IfNotExists: c.ifNotExists})
	case ast.ObjectSchema:
		return p.createSchema(c)
	}
	if c.ifNotExists {
		p.failAt(at, "IF NOT EXISTS does not apply to CREATE %s", c.kind)
	}
	s := &ast.CreateSavepoint{Name: p.ident()}
	if p.accept("to") {
		s.Location = p.str()
		s.Options = p.withOptions()
	}
	return s
}

func (p *parser) secretName() ast.Name {
	p.sensitive = true
	return p.name()
}

func (p *parser) secretValue() string {
	p.expect("as")
	return p.str()
}

func (p *parser) createSchema(c creation) ast.Statement {
	s := &ast.CreateSchema{IfNotExists: c.ifNotExists}
	if !p.is("authorization") {
		s.Name = p.ident()
	}
	if p.accept("authorization") {
		s.Owner = p.role()
	}
	if p.is("create") || p.is("grant") {
		p.refuse(p.pos(), "a statement within CREATE SCHEMA", "Put a semicolon after the schema's name.")
	}
	return s
}

func (p *parser) createView(c creation) ast.Statement {
	s := &ast.CreateView{
		Materialized: c.kind == ast.ObjectMaterializedView,
		OrReplace:    c.orReplace, Temporary: c.temporary, IfNotExists: c.ifNotExists,
		Name: p.name(), Columns: p.optionalIdents(),
	}
	if p.accept("comment") {
		s.Comment = p.str()
	}
	s.Options = p.withOptions()
	p.expect("as")
	s.As = p.sourceQuery()
	if s.Materialized {
		s.NoData = p.withNoData()
	} else if p.isSeq("with", "check") || p.isSeq("with", "local") || p.isSeq("with", "cascaded") {
		p.refuse(p.pos(), "WITH CHECK OPTION", "Views cannot be written. Put a CHECK constraint on the table.")
	}
	return s
}

func (p *parser) createJob(c creation) ast.Statement {
	s := &ast.CreateJob{OrReplace: c.orReplace, IfNotExists: c.ifNotExists, Name: p.name(), Options: p.withOptions()}
	p.expect("as")
	if p.accept("execute") || p.is("statement") {
		p.expect("statement", "set", "begin")
		s.Inserts = p.insertsToEnd()
	} else {
		s.Inserts = []*ast.Insert{p.jobInsert()}
	}
	return s
}

func (p *parser) createIndex(s *ast.CreateIndex) ast.Statement {
	if s.IfNotExists || !p.is("on") {
		s.Name = p.ident()
	}
	p.expect("on")
	s.Table = p.relation()
	if p.accept("using") {
		s.Method = p.ident()
	}
	s.Keys = parenList(p, (*parser).indexKey)
	if p.accept("include") {
		s.Include = p.identList()
	}
	s.NullsNotDistinct = p.nullsNotDistinct()
	s.Options = p.withOptions()
	if p.is("tablespace") {
		p.refuse(p.pos(), "CREATE INDEX ... TABLESPACE", automaticHint)
	}
	if p.accept("where") {
		s.Where = p.sourceExpr()
	}
	return s
}

func (p *parser) indexKey() ast.IndexKey {
	key := p.sourceExpr()
	// These order text by its bytes, as every index does.
	if p.acceptAny("text_pattern_ops", "varchar_pattern_ops", "bpchar_pattern_ops", "text_ops", "varchar_ops") == "" && p.tok.isName() && !p.is("nulls") {
		p.refuse(p.pos(), "an operator class", operatorClassHint)
	}
	return ast.IndexKey{OrderItem: p.ordering(key.Expr), Text: key.Text}
}

func (p *parser) nullsNotDistinct() bool {
	return !p.acceptSeq("nulls", "distinct") && p.acceptSeq("nulls", "not", "distinct")
}

func (p *parser) drop() ast.Statement {
	p.next()
	if s := p.accessStatement("drop"); s != nil {
		return s
	}
	s := &ast.Drop{Temporary: p.persistence(), Kind: p.objectKind("DROP")}
	if s.Kind == ast.ObjectIndex {
		p.accept("concurrently")
	}
	s.IfExists = p.ifExists()
	s.Objects = list(p, func(p *parser) ast.Object { return p.object(s.Kind) })
	s.Cascade = p.cascade()
	return s
}

// object reads the name of an existing object, and a function's signature.
func (p *parser) object(kind ast.ObjectKind) ast.Object {
	switch kind {
	case ast.ObjectFunction:
		object := ast.Object{Name: p.functionName()}
		if p.is("(") {
			object.Signature = optionalList(p, func(p *parser) *ast.Type { return p.parameter().Type })
		}
		return object
	case ast.ObjectSchema, ast.ObjectSavepoint, ast.ObjectDatabase:
		return ast.Object{Name: p.nameOf([]ast.Ident{p.ident()})}
	case ast.ObjectSecret:
		return ast.Object{Name: p.secretName()}
	}
	return ast.Object{Name: p.relation()}
}

func (p *parser) comment() ast.Statement {
	p.expect("comment", "on")
	s := &ast.Comment{}
	switch {
	case p.accept("column"):
		s.Kind = ast.ObjectColumn
		s.Object.Name, s.Column = p.qualifiedColumn()
	case p.accept("database"):
		s.Kind, s.Object = ast.ObjectDatabase, p.object(ast.ObjectDatabase)
	default:
		s.Kind = p.objectKind("COMMENT ON")
		s.Object = p.object(s.Kind)
	}
	p.expect("is")
	if !p.accept("null") {
		s.Comment = p.str()
	}
	return s
}

func (p *parser) qualifiedColumn() (table ast.Name, column ast.Ident) {
	parts := p.dotted([]ast.Ident{p.ident()})
	last := len(parts) - 1
	if last == 0 {
		p.failAt(parts[0].Pos, "column name must be qualified")
	}
	return p.nameOf(parts[:last]), parts[last]
}
