package e2e

import (
	"slices"
	"testing"

	"streamsql/internal/testserver"
)

func TestCatalogsShowEachSessionItsOwn(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	mine, other := server.Connect().PgConn(), server.Connect().PgConn()
	const columns = `SELECT attname FROM pg_attribute WHERE attname LIKE 'only\_%' ORDER BY 1`
	expect(t, mine, `CREATE TEMPORARY TABLE scratch (only_temporary int)`)
	expect(t, mine, columns, "only_temporary")
	expect(t, other, columns)
	expect(t, mine, `BEGIN; CREATE TABLE pending (only_pending int)`)
	expect(t, mine, columns, "only_pending", "only_temporary")
	expect(t, other, columns)
	expect(t, mine, `COMMIT`)
	expect(t, other, columns, "only_pending")
}

func TestShowCreateMakesTheSameObject(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	show := func(name string) string { return testserver.Run(t, conn, "SHOW CREATE "+name)[0] }
	objects := []struct{ kind, name, definition string }{
		{"TABLE", `"A b"`, "(userId int PRIMARY KEY, `Order` numeric(4,1) DEFAULT 1 CHECK (`Order` > 0), \"q\"\"\" char(2) UNIQUE COMMENT 'it''s')"},
		{"TABLE", "keyed", `(id int CONSTRAINT chosen PRIMARY KEY, up int REFERENCES keyed, CHECK (id > 0) NOT VALID)`},
		{"SOURCE", "s", `(r ROW<a int, B MAP<text, int[]>>, ts timestamp(3), p AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
			WITH ('connector' = 'datagen', 'number-of-rows' = '1')`},
		{"VIEW", "v", `(n) AS SELECT userId FROM "A b"`},
		{"MATERIALIZED VIEW", "m", `WITH (on_error = 'skip') AS SELECT count(*) FROM v`},
		{"INDEX", "i", `ON m (count)`},
		{"FUNCTION", "f", `(a int) RETURNS int LANGUAGE sql STRICT AS 'SELECT a + 1'`},
		{"SINK", "k", `WITH ('connector' = 'blackhole') AS SELECT n FROM v`},
	}
	var statements []string
	for _, o := range objects {
		expect(t, conn, "CREATE "+o.kind+" "+o.name+" "+o.definition)
		statements = append(statements, show(o.name))
	}
	const describe = `SELECT relation, name, type, nullable, key, extras, watermark, comment FROM streamsql.columns WHERE schema = 'public' ORDER BY 1, 2`
	described, err := queryRows(t.Context(), conn, describe)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range slices.Backward(objects) {
		expect(t, conn, "DROP "+o.kind+" "+o.name)
	}
	for i, o := range objects {
		if expect(t, conn, statements[i]); show(o.name) != statements[i] {
			t.Errorf("%s\nmade\n%s", statements[i], show(o.name))
		}
	}
	expect(t, conn, describe, described...)
}
