package pgcatalog

import (
	"maps"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/parser/ast"
)

// The statements that would make an object as it is now, with passwords redacted.

// KindOf returns the word for a relation in CREATE and DROP.
func KindOf(r *catalog.Relation) ast.ObjectKind {
	switch {
	case r.Kind == catalog.View || r.Kind == catalog.SystemView:
		return ast.ObjectView
	case r.Kind == catalog.MaterializedView:
		return ast.ObjectMaterializedView
	case r.Kind == catalog.SequenceKind:
		return ast.ObjectSequence
	case r.ReadOnly:
		return ast.ObjectSource
	case r.Sink:
		return ast.ObjectSink
	}
	return ast.ObjectTable
}

// spelled writes a column's name so that it keeps its spelling.
func spelled(c changelog.Column) string {
	switch quoted := keyword.QuoteIdent(c.Name); {
	case c.Spelling == "":
		return quoted
	case quoted == c.Name:
		return c.Spelling
	}
	return "`" + strings.ReplaceAll(c.Spelling, "`", "``") + "`"
}

// declared spells a type as a column's definition takes it.
func declared(t changelog.Type) string {
	switch {
	case t.Kind == changelog.Row:
		return "ROW<" + join(t.Fields, ", ", func(f changelog.Column) string { return spelled(f) + " " + declared(f.Type) }) + ">"
	case t.Kind == changelog.Map:
		return "MAP<" + declared(t.Fields[0].Type) + ", " + declared(t.Elem()) + ">"
	case t.Kind == changelog.Array && len(t.Elem().Fields) > 0:
		return "ARRAY<" + declared(t.Elem()) + ">"
	}
	return t.String()
}

func columnList(r *catalog.Relation, positions []int) string {
	return "(" + join(positions, ", ", func(i int) string { return keyword.QuoteIdent(r.Columns[i].Name) }) + ")"
}

// columnSource says where the values of a computed or a metadata column come from.
func columnSource(c *catalog.Column) string {
	switch {
	case c.Computed != nil:
		return "AS " + c.Computed.SQL
	case c.Metadata != "":
		return "METADATA FROM " + literal(c.Metadata) + choose(c.Virtual, " VIRTUAL", "")
	}
	return ""
}

func (s *Session) columnDefinition(r *catalog.Relation, position int) string {
	c := &r.Columns[position]
	words := []string{spelled(c.Column), declared(c.Type), columnSource(c), choose(c.NotNull, "NOT NULL", "")}
	if c.Computed != nil {
		words[1] = ""
	}
	if c.Identity != "" {
		words = append(words, "GENERATED "+c.Identity+" AS IDENTITY ("+sequenceOptions(s.Names.Catalog.SequenceOf(r.ID, position).Sequence)+")")
	} else if c.Default != nil {
		words = append(words, "DEFAULT "+c.Default.SQL)
	}
	if c.Comment != "" {
		words = append(words, "COMMENT "+literal(c.Comment))
	}
	return phrase(words...)
}

func block(lines []string) string { return "(\n    " + strings.Join(lines, ",\n    ") + "\n)" }

func withClause(options map[string]string) string {
	if len(options) == 0 {
		return ""
	}
	return " WITH " + block(eachOption(options, literal, func(key, value string) string { return literal(key) + " = " + value }))
}

func (s *Session) relationDefinition(r *catalog.Relation) string {
	job := s.Names.Catalog.Jobs[r.ID]
	for _, j := range s.Names.Catalog.Jobs {
		if r.Sink && j.Table == r.ID {
			return redactSQL(j.SQL)
		}
	}
	head := "CREATE " + string(KindOf(r)) + " " + qualified{r.Schema, r.Name}.String()
	if r.Temporary {
		head = "CREATE TEMPORARY " + string(KindOf(r)) + " " + keyword.QuoteIdent(r.Name)
	}
	if r.Sequence != nil {
		return head + " AS " + r.Sequence.Type().String() + " " + sequenceOptions(r.Sequence)
	}
	if r.Query == nil {
		return head + " " + s.tableBody(r)
	}
	options := map[string]string{}
	if maps.Copy(options, r.Options); job != nil {
		maps.Copy(options, job.Options)
	}
	names := join(r.Columns, ", ", func(c catalog.Column) string { return spelled(c.Column) })
	return head + " (" + names + ")" + withClause(options) + " AS\n" + r.Query.SQL
}

func (s *Session) tableBody(r *catalog.Relation) string {
	var lines []string
	for position := range liveColumns(r) {
		lines = append(lines, s.columnDefinition(r, position))
	}
	if w := r.Watermark; w != nil {
		lines = append(lines, "WATERMARK FOR "+keyword.QuoteIdent(r.Columns[w.Column].Name)+" AS "+w.Expr.SQL)
	}
	for _, c := range s.objects().constraints {
		if c.of.ID != r.ID {
			continue
		}
		name := choose(c.kind() == "p" && c.name == r.Name+keySuffix, "", "CONSTRAINT "+keyword.QuoteIdent(c.name)+" ")
		lines = append(lines, name+s.constraintDefinition(c)+choose(c.kind() == "p" && !c.enforced(), " NOT ENFORCED", ""))
	}
	body := block(lines)
	if r.Comment != "" {
		body += " COMMENT " + literal(r.Comment)
	}
	if len(r.PartitionedBy) > 0 {
		body += " PARTITIONED BY " + columnList(r, r.PartitionedBy)
	}
	return body + withClause(r.Options)
}

func functionArguments(f *catalog.Function) string {
	return join(f.Parameters, ", ", func(p changelog.Column) string {
		return choose(p.Name != "", keyword.QuoteIdent(p.Name)+" ", "") + declared(p.Type)
	})
}

func functionDefinition(f *catalog.Function) string {
	return "CREATE OR REPLACE FUNCTION " + qualified{f.Schema, f.Name}.String() + "(" + functionArguments(f) + ")\n RETURNS " +
		declared(f.Returns) + "\n LANGUAGE sql\n" + choose(f.Strict, " STRICT\n", "") + "RETURN " + f.Body.SQL + "\n"
}
