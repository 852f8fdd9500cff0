package dialect

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// query returns the last statement's rows, and the types of their columns.
func query(t *testing.T, conn *pgx.Conn, sql string) (rows [][]string, types []uint32, err error) {
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil {
		return nil, nil, err
	}
	last := results[len(results)-1]
	for _, field := range last.FieldDescriptions {
		types = append(types, field.DataTypeOID)
	}
	for _, values := range last.Rows {
		rows = append(rows, testserver.Fields(values))
	}
	return rows, types, nil
}

func lines(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func mariaRows(t *testing.T, maria *client.Conn, sql string) (rows [][]string) {
	t.Helper()
	result, err := maria.Execute(sql)
	if err != nil {
		t.Fatalf("MariaDB: %s: %v", sql, err)
	}
	for r := 0; result.Resultset != nil && r < len(result.Values); r++ {
		row := make([]string, len(result.Fields))
		for i := range row {
			if row[i], _ = result.GetString(r, i); result.Values[r][i].Value() == nil {
				row[i] = "NULL"
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// same compares values as text, except for the types that the two protocols spell differently.
func same(ours, theirs string, oid uint32) bool {
	switch oid {
	case pgtype.Float8OID:
		a, errA := strconv.ParseFloat(ours, 64)
		b, errB := strconv.ParseFloat(theirs, 64)
		if errA == nil && errB == nil {
			return math.Abs(a-b) <= 1e-14*math.Abs(b)
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.TimeOID:
		if ours = strings.TrimSuffix(ours, "+00"); strings.Contains(theirs, ".") {
			theirs = strings.TrimSuffix(strings.TrimRight(theirs, "0"), ".")
		}
	}
	return ours == theirs
}

func compare(t *testing.T, conn *pgx.Conn, sql string, want [][]string, ordered bool) {
	t.Helper()
	got, types, err := query(t, conn, sql)
	if err != nil || len(got) != len(want) || len(got) > 0 && len(got[0]) != len(want[0]) {
		t.Errorf("%s:\n got %q, %v\nwant %q", sql, got, err, want)
		return
	}
	if !ordered {
		want = slices.SortedFunc(slices.Values(want), slices.Compare)
		slices.SortFunc(got, slices.Compare)
	}
	var differences []string
	for r, row := range got {
		for c, value := range row {
			if !same(value, want[r][c], types[c]) {
				differences = append(differences, fmt.Sprintf("row %s, column %d: got %q, want %q", row[0], c, value, want[r][c]))
			}
		}
	}
	if differences != nil {
		t.Errorf("%s:\n%s", sql, strings.Join(differences, "\n"))
	}
}

// TestAgainstMariaDB gives both servers the same statements. Each query is also a view and a
// materialized view, which are made while the tables are empty and read after a restart.
func TestAgainstMariaDB(t *testing.T) {
	reference := testserver.StartMariaDB(t, "--collation-server=utf8mb4_nopad_bin", "--default-time-zone=+00:00",
		"--sql-mode=STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_UNSIGNED_SUBTRACTION")
	maria, err := client.Connect(reference.Address, "root", "", "test")
	if err != nil {
		t.Fatal(err)
	}
	defer maria.Close()
	mariaRows(t, maria, "SET NAMES utf8mb4 COLLATE utf8mb4_nopad_bin")
	server := testserver.Start(t)
	conn := server.Connect()
	testserver.Run(t, conn.PgConn(), "SET sql_dialect = 'mysql'")
	for _, sql := range lines(t, "schema.sql") {
		mariaRows(t, maria, sql)
		testserver.Run(t, conn.PgConn(), sql)
	}

	queries := lines(t, "queries.sql")
	for _, list := range lines(t, "expressions.sql") {
		if list != "*" {
			list = "id, " + list
		}
		queries = append(queries, "SELECT "+list+" FROM t")
	}
	var views [][2]string
	for i, sql := range queries {
		for _, kind := range []string{"VIEW", "MATERIALIZED VIEW"} {
			name := fmt.Sprint(kind[:1], i)
			if _, _, err := query(t, conn, "CREATE "+kind+" "+name+" AS "+sql); err != nil {
				t.Errorf("%s of %s: %v", kind, sql, err)
				break
			}
			views = append(views, [2]string{name, sql})
		}
	}

	for _, line := range lines(t, "writes.sql") {
		sql, fails := strings.CutPrefix(line, "! ")
		_, theirs := maria.Execute(sql)
		if _, _, ours := query(t, conn, sql); (ours != nil) != fails || (theirs != nil) != fails {
			t.Errorf("%s: got %v; MariaDB gives %v", line, ours, theirs)
		}
	}
	for _, sql := range queries {
		ordered := strings.LastIndex(sql, "ORDER BY") > strings.LastIndex(sql, "FROM") && !strings.HasSuffix(sql, ")")
		compare(t, conn, sql, mariaRows(t, maria, sql), ordered)
	}
	if t.Failed() {
		return
	}
	server.Restart()
	conn = server.Connect()
	for _, view := range views {
		compare(t, conn, "SELECT * FROM "+view[0]+" -- "+view[1], mariaRows(t, maria, view[1]), false)
	}
}
