package sqldb

import (
	"context"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// Remote is a declared table together with the table of a database that it stands for.
type Remote struct {
	Dialect  Dialect
	Declared connectors.Table
	*Shape
	// Places has, for each declared column, its position in Columns.
	Places []int
}

// find describes the table at an address, and matches the declared columns to its own.
func find(ctx context.Context, d Dialect, conn Conn, a Address, t connectors.Table) (*Remote, error) {
	shape, err := d.Shape(ctx, conn, a)
	if err != nil {
		return nil, err
	}
	if shape == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "table %q does not exist in database %q at %s", strings.TrimPrefix(a.Schema+"."+a.Table, "."), a.Database, a.Server()).
			WithHint("Create it there first, or check 'table-name', which is case-sensitive, and the user's privileges.")
	}
	return Match(d, shape, t)
}

// Match finds each declared column by its spelling, then by its name, and then in any case.
func Match(d Dialect, shape *Shape, t connectors.Table) (*Remote, error) {
	r := &Remote{Dialect: d, Declared: t, Shape: shape}
	for _, declared := range t.Columns {
		place := slices.IndexFunc(shape.Columns, func(c Column) bool { return c.Name == declared.Label() })
		if place < 0 {
			place = slices.IndexFunc(shape.Columns, func(c Column) bool { return c.Name == declared.Name })
		}
		if place < 0 {
			place = slices.IndexFunc(shape.Columns, func(c Column) bool { return strings.EqualFold(c.Name, declared.Name) })
		}
		if place < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q of %q does not exist in table %s", declared.Label(), t.Name, r.Quoted()).
				WithHint("Add it there, or drop it here with ALTER TABLE.")
		}
		r.Places = append(r.Places, place)
	}
	return r, nil
}

// open connects to the database of a table, and finds the table.
func open(ctx context.Context, t connectors.Table, dialects []Dialect) (Conn, *Remote, error) {
	d, a, _, err := Locate(t, dialects...)
	if err != nil {
		return nil, nil, err
	}
	conn, err := d.Connect(ctx, a)
	if err != nil {
		return nil, nil, err
	}
	r, err := find(ctx, d, conn, a, t)
	if err != nil {
		_ = conn.Close() // The first error is the one that matters.
		return nil, nil, err
	}
	return conn, r, nil
}

// Quoted is the table's name in a statement.
func (r *Remote) Quoted() string { return Qualified(r.Dialect, r.Schema, r.Name) }

// column returns the column that a declared one stands for.
func (r *Remote) column(declared int) Column { return r.Columns[r.Places[declared]] }

// names returns the quoted names of some declared columns.
func (r *Remote) names(declared []int) []string {
	names := make([]string, len(declared))
	for i, c := range declared {
		names[i] = r.Dialect.Quote(r.column(c).Name)
	}
	return names
}

// selected returns the expressions that read some declared columns.
func (r *Remote) selected(declared []int) []string {
	items := r.names(declared)
	for i, c := range declared {
		if expression := r.column(c).Select; expression != "" {
			items[i] = expression
		}
	}
	return items
}

// all returns the positions of all declared columns.
func (r *Remote) all() []int { return changelog.Positions(len(r.Places)) }

// isKey reports whether some declared columns are those of a key, in any order.
func (r *Remote) isKey(declared, key []int) bool {
	return len(declared) == len(key) && !slices.ContainsFunc(declared, func(c int) bool { return !slices.Contains(key, r.Places[c]) })
}

// infer returns the columns that a table is given when it lists none, and its key. Generated ones may be left out.
func (s *Shape) infer() (columns []changelog.Column, key []int) {
	places := map[int]int{}
	for i, c := range s.Columns {
		if c.Unlogged {
			continue
		}
		// A name is folded as an unquoted one would be, unless another would then be the same.
		column := changelog.Column{Name: strings.ToLower(c.Name), Type: c.Type}
		if slices.ContainsFunc(s.Columns, func(other Column) bool { return other.Name != c.Name && strings.EqualFold(other.Name, c.Name) }) {
			column.Name = c.Name
		} else if column.Name != c.Name {
			column.Spelling = c.Name
		}
		places[i], columns = len(columns), append(columns, column)
	}
	for _, i := range s.PrimaryKey {
		place, kept := places[i]
		if !kept {
			return columns, nil
		}
		key = append(key, place)
	}
	return columns, key
}
