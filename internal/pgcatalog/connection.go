package pgcatalog

import (
	"context"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/counter"
	"streamsql/internal/catalog"
)

// Connection is what a session keeps between its statements. It is called from the goroutines of a query.
type Connection interface {
	// NextValues and SetSequence are the engine's, and also change what CurrentValue and LatestSequence say.
	NextValues(sequence *catalog.Relation, values []int64) (int, error)
	SetSequence(sequence *catalog.Relation, state counter.State) error
	CurrentValue(sequence catalog.ID) (value int64, ok bool)
	LatestSequence() catalog.ID

	// TakeAdvisory reports whether it has the lock, and ReleaseAdvisory whether it had.
	TakeAdvisory(ctx context.Context, lock AdvisoryLock, wait bool) (bool, error)
	ReleaseAdvisory(lock AdvisoryLock) bool
	ReleaseAllAdvisory(inTransaction bool)

	Prepared() []Prepared
	Cursors() []Cursor
}

// Prepared is a prepared statement that has a name.
type Prepared struct {
	Name, Text          string
	At                  time.Time
	Parameters, Results []changelog.Type
	FromSQL             bool
}

// Cursor is an open cursor.
type Cursor struct {
	Name, Text           string
	At                   time.Time
	Hold, Binary, Scroll bool
}

func connectionTables() []*table {
	return []*table{
		{id: 12095, name: "pg_prepared_statements", rows: preparedRows, columns: `name text, statement text, prepare_time timestamptz,
			parameter_types regtype[], result_types regtype[], from_sql bool, generic_plans int8, custom_plans int8`},
		{id: 12077, name: "pg_cursors", rows: cursorRows, columns: `name text, statement text, is_holdable bool, is_binary bool,
			is_scrollable bool, creation_time timestamptz`},
		{id: 12126, name: "pg_timezone_names", rows: zoneRows, columns: `name text, abbrev text, utc_offset interval, is_dst bool`},
	}
}

func preparedRows(r *reading) {
	names := func(types []changelog.Type) string {
		return array(each(types, func(t changelog.Type) string { return typeName(typeOID(t)) }))
	}
	for _, p := range r.Connection.Prepared() {
		r.add(row{
			"name": pgtext.Printable(p.Name), "statement": pgtext.Printable(redactSQL(p.Text)), "prepare_time": moment(p.At),
			"parameter_types": names(p.Parameters), "from_sql": boolean(p.FromSQL),
		}.when(len(p.Results) > 0, "result_types", names(p.Results)))
	}
}

func cursorRows(r *reading) {
	for _, c := range r.Connection.Cursors() {
		r.add(row{
			"name": c.Name, "statement": pgtext.Printable(redactSQL(c.Text)), "creation_time": moment(c.At),
			"is_holdable": boolean(c.Hold), "is_binary": boolean(c.Binary), "is_scrollable": boolean(c.Scroll),
		})
	}
}

func zoneRows(r *reading) {
	now := time.Now()
	for name, zone := range datetime.Regions() {
		local := now.In(zone)
		abbreviation, east := local.Zone()
		r.add(row{"name": name, "abbrev": abbreviation, "utc_offset": number(east) + " seconds", "is_dst": boolean(local.IsDST())})
	}
}
