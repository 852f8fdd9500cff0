package pgcatalog

func savepointTable() *table {
	return &table{id: 15040, name: "savepoints", rows: savepointRows, columns: `name text, location text, created_at timestamptz, bytes int8`}
}

func savepointRows(r *reading) {
	all, err := r.Server.Engine.Savepoints()
	r.err = err
	for _, s := range all {
		r.add(row{"name": s.Name, "location": s.Location, "created_at": moment(s.CreatedAt), "bytes": number(s.Bytes)})
	}
}
