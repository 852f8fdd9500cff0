package ddl

import (
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/counter"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

var sequenceBits = map[changelog.Kind]int{changelog.Int2: 16, changelog.Int4: 32, changelog.Int8: 64}

func (d *draft) createSequence(s *ast.CreateSequence) error {
	d.Tag = "CREATE SEQUENCE"
	at, err := d.place(s.Name, s.Temporary)
	if err != nil {
		return err
	}
	if err := d.checkRelationName(at.schema, at.name); err != nil {
		return d.skip(s.IfNotExists, err)
	}
	if s.Options.Name != nil {
		return errSequenceName
	}
	_, err = d.newSequence(at, 64, s.Options)
	return err
}

var errSequenceName = sqlerr.New(sqlerr.SyntaxError, "invalid sequence option SEQUENCE NAME")

func (d *draft) newSequence(at place, bits int, o ast.SequenceOptions) (*catalog.Relation, error) {
	r := &catalog.Relation{
		ID: d.catalog.NewID(), Schema: at.schema, Name: at.name, Temporary: at.temporary, Kind: catalog.SequenceKind,
		Sequence: &catalog.Sequence{Bits: bits, Increment: 1, Cache: 1},
		Columns: []catalog.Column{
			{Column: changelog.Column{Name: "last_value", Type: changelog.Int8.Type()}, NotNull: true},
			{Column: changelog.Column{Name: "log_cnt", Type: changelog.Int8.Type()}, NotNull: true},
			{Column: changelog.Column{Name: "is_called", Type: changelog.Bool.Type()}, NotNull: true},
		},
	}
	d.catalog.Relations[r.ID] = r
	o.NoMin, o.NoMax, o.Restarts = true, true, true
	return r, d.setSequence(r, o)
}

// setSequence applies options to a sequence that is being edited.
func (d *draft) setSequence(r *catalog.Relation, o ast.SequenceOptions) error {
	s, fresh := r.Sequence, r.Sequence.Counter == 0
	if o.Type != nil {
		t, err := bind.Type(o.Type)
		if err != nil {
			return err
		}
		if sequenceBits[t.Kind] == 0 || t.Alias != changelog.NoAlias {
			return sqlerr.New(sqlerr.InvalidParameterValue, "sequence type must be smallint, integer, or bigint")
		}
		resize(s, sequenceBits[t.Kind])
	}
	assign(&s.Increment, o.Increment)
	assign(&s.Cache, o.Cache)
	assign(&s.Cycle, o.Cycle)
	least, most, first := int64(1), greatest(s.Bits), &s.Min
	if s.Increment < 0 {
		least, most, first = -most-1, -1, &s.Max
	}
	if o.NoMin {
		s.Min = least
	}
	if o.NoMax {
		s.Max = most
	}
	assign(&s.Min, o.Min)
	if assign(&s.Max, o.Max); fresh {
		s.Start = *first
	}
	assign(&s.Start, o.Start)
	state := counter.State{Last: s.First}
	switch {
	case o.Restarts:
		s.Counter, s.First = d.catalog.NewID(), s.Start
		assign(&s.First, o.Restart)
		state.Last = s.First
	case d.Sequence != nil && r.ID <= d.lastOldID:
		var err error
		if state, err = d.Sequence(r); err != nil {
			return err
		}
	}
	if err := checkSequence(s, state.Last); err != nil {
		return err
	}
	return d.setOwningColumn(r, o)
}

func assign[T int64 | bool](to, option *T) {
	if option != nil {
		*to = *option
	}
}

func greatest(bits int) int64 { return math.MaxInt64 >> (64 - bits) }

// resize gives a sequence another type. The bounds that were its type's follow.
func resize(s *catalog.Sequence, bits int) {
	if s.Max == greatest(s.Bits) {
		s.Max = greatest(bits)
	}
	if s.Min == -greatest(s.Bits)-1 {
		s.Min = -greatest(bits) - 1
	}
	s.Bits = bits
}

func checkSequence(s *catalog.Sequence, current int64) error {
	invalid := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
	}
	outside := func(n int64) bool { return n > greatest(s.Bits) || n < -greatest(s.Bits)-1 }
	switch {
	case s.Increment == 0:
		return invalid("INCREMENT must not be zero")
	case outside(s.Max):
		return invalid("MAXVALUE (%d) is out of range for sequence data type %s", s.Max, s.Type())
	case outside(s.Min):
		return invalid("MINVALUE (%d) is out of range for sequence data type %s", s.Min, s.Type())
	case s.Min >= s.Max:
		return invalid("MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case s.Start < s.Min:
		return invalid("START value (%d) cannot be less than MINVALUE (%d)", s.Start, s.Min)
	case s.Start > s.Max:
		return invalid("START value (%d) cannot be greater than MAXVALUE (%d)", s.Start, s.Max)
	case current < s.Min:
		return invalid("RESTART value (%d) cannot be less than MINVALUE (%d)", current, s.Min)
	case current > s.Max:
		return invalid("RESTART value (%d) cannot be greater than MAXVALUE (%d)", current, s.Max)
	case s.Cache < 1:
		return invalid("CACHE (%d) must be greater than zero", s.Cache)
	}
	return nil
}

// setOwningColumn applies OWNED BY.
func (d *draft) setOwningColumn(r *catalog.Relation, o ast.SequenceOptions) error {
	switch s := r.Sequence; {
	case o.OwnedBy == nil && !o.Disowned:
		return nil
	case s.Identity:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change ownership of identity sequence")
	case o.Disowned:
		s.Table, s.Column = 0, 0
		return nil
	}
	table, err := d.findRelation("relation", *o.OwnedBy)
	switch {
	case err != nil:
		return err
	case table.Kind != catalog.StoredTable:
		return sqlerr.New(sqlerr.WrongObjectType, "sequence cannot be owned by relation %q", table.Name)
	case table.Schema != r.Schema:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	if err := d.checkOwns(table.ID); err != nil {
		return err
	}
	r.Sequence.Table = table.ID
	r.Sequence.Column, err = findColumn(table, o.Column)
	return err
}

// nextValue returns the default that draws from a sequence. Its text leaves out the schemas that need no naming.
func nextValue(sequence *catalog.Relation) *ast.SourceExpr {
	shown := keyword.QuoteIdent(sequence.Name)
	qualified := keyword.QuoteIdent(sequence.Schema) + "." + shown
	if sequence.Schema != catalog.PublicSchema && !sequence.Temporary {
		shown = qualified
	}
	return &ast.SourceExpr{
		Expr: &ast.Call{Name: ast.Name{Schema: "pg_catalog", Name: "nextval"}, Args: []ast.Expr{&ast.Literal{Kind: ast.String, Value: qualified}}},
		Text: "nextval(" + parser.QuoteLiteral(shown) + "::regclass)",
	}
}

// respellDefaults gives the defaults that are just nextval the present names of their sequences.
func (d *draft) respellDefaults() {
	for id, r := range d.catalog.Relations {
		for position, c := range r.Columns {
			if c.Default == nil || len(c.Default.Calls) != 1 || !slices.Contains(d.moved, c.Default.Calls[0]) {
				continue
			}
			source, _ := reparse(c.Default)
			if call, ok := source.Expr.(*ast.Call); ok && call.Name.Name == "nextval" {
				respelled := *c.Default
				respelled.SQL = nextValue(d.catalog.Relations[c.Default.Calls[0]]).Text
				d.edit(id).Columns[position].Default = &respelled
			}
		}
	}
}
