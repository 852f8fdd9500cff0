package avro

import (
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
)

// binding joins a type of a schema to a SQL type. It is for one goroutine.
type binding struct {
	*schema
	// name is that of the column or field, if it is one, and column its place among its kin.
	name   string
	column int
	// misfit says why the SQL type cannot hold the schema's, if it cannot.
	misfit *typed.Fault
	scalar *typed.Conversion
	// kids follow the schema's parts, and are nil for a field that no column has. A map's key comes first.
	kids []*binding
	// absent are the columns that no field has.
	absent []int
	// vectors and order are scratch space for a nested value.
	vectors []*changelog.Vector
	order   []int32
}

var mapKey = &schema{kind: stringKind, meaning: typed.Meaning{Class: typed.Text}}

func mismatch(message string, args ...any) *typed.Fault {
	return typed.Failed(sqlerr.New(sqlerr.DatatypeMismatch, message, args...))
}

// bindRoot binds whole records. A schema that is not a record is the value of a table's only column.
func bindRoot(s *schema, columns []changelog.Column, zone *time.Location) *binding {
	if s.kind != record && len(columns) == 1 {
		s = &schema{kind: record, parts: []*schema{s}, names: []string{columns[0].Label()}, empty: s.empty}
	}
	b := bind(s, changelog.RowOf(columns...), zone)
	if s.kind != record || len(b.absent) == len(columns) {
		b.misfit = mismatch("the Avro schema has no field for any of the table's columns")
	}
	return b
}

func bind(s *schema, t changelog.Type, zone *time.Location) *binding {
	b, fits := &binding{schema: s}, true
	switch {
	case s.kind == null:
	case s.kind == union:
		for _, branch := range s.parts {
			b.kids = append(b.kids, bind(branch, t, zone))
		}
		fits = b.valueBranch() >= 0 || !slices.ContainsFunc(s.parts, func(branch *schema) bool { return branch.kind != null })
	case s.kind == record && t.Kind == changelog.Row:
		b.kids = make([]*binding, len(s.parts))
		for column, place := range typed.Match(t.Fields, s.names) {
			if place < 0 {
				b.absent = append(b.absent, column)
				continue
			}
			kid := bind(s.parts[place], t.Fields[column].Type, zone)
			kid.name, kid.column, b.kids[place] = t.Fields[column].Label(), column, kid
		}
	case s.kind == array && t.Kind == changelog.Array:
		b.kids = []*binding{bind(s.parts[0], t.Elem(), zone)}
	case s.kind == mapKind && t.Kind == changelog.Map:
		b.kids = []*binding{bind(mapKey, t.Fields[0].Type, zone), bind(s.parts[0], t.Elem(), zone)}
	default:
		b.scalar = typed.New(s.meaning, t, zone)
		fits = b.scalar != nil
	}
	if !fits {
		b.misfit = mismatch("type %s does not go with Avro's %s", t, s)
	}
	if s.kind != union {
		b.vectors = changelog.NewParts(t)
	}
	return b
}

// valueBranch returns the branch of a union to which values are written, or -1.
func (b *binding) valueBranch() int {
	return slices.IndexFunc(b.kids, func(kid *binding) bool { return kid.kind != null && kid.misfit == nil })
}

// nullBranch returns the branch of a union that is null, or -1.
func (s *schema) nullBranch() int {
	if s.kind != union {
		return -1
	}
	return slices.IndexFunc(s.parts, func(branch *schema) bool { return branch.kind == null })
}

// verify returns the first reason why the schema does not go with a SQL type. For writing,
// every field that cannot be null needs a column too.
func (b *binding) verify(t changelog.Type, writing bool) *typed.Fault {
	switch {
	case b.misfit != nil:
		return b.misfit
	case len(b.absent) > 0:
		return mismatch("the Avro schema has no such field").In(t.Fields[b.absent[0]].Label())
	case b.kind == union && b.valueBranch() >= 0:
		return b.kids[b.valueBranch()].verify(t, writing)
	case b.kind == union:
		return nil
	}
	for i, kid := range b.kids {
		column := i
		if kid == nil {
			if writing && b.parts[i].kind != null && b.parts[i].nullBranch() < 0 {
				return mismatch("field %q of the Avro schema cannot be null, and has no column", b.names[i])
			}
			continue
		}
		if b.kind == record {
			column = kid.column
		}
		if fault := kid.verify(t.Fields[column].Type, writing); fault != nil {
			return fault.In(kid.name)
		}
	}
	return nil
}
