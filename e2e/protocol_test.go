package e2e

import (
	"bufio"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"streamsql/internal/testserver"
)

// subscribe follows a table through COPY. The channel says how the statement ended.
func subscribe(t *testing.T, conn *pgconn.PgConn, table string) (*bufio.Scanner, <-chan error) {
	reader, writer := io.Pipe()
	t.Cleanup(func() { reader.Close() })
	ended := make(chan error, 1)
	go func() {
		_, err := conn.CopyTo(t.Context(), writer, "COPY (SUBSCRIBE "+table+") TO STDOUT")
		writer.CloseWithError(err)
		ended <- err
	}()
	return bufio.NewScanner(reader), ended
}

func expectLine(t *testing.T, lines *bufio.Scanner, want string) {
	t.Helper()
	if !lines.Scan() || lines.Text() != want {
		t.Fatalf("wanted %q, got %q, %v", want, lines.Text(), lines.Err())
	}
}

func TestCancelEndsASubscription(t *testing.T) {
	t.Parallel()
	server := testserver.Start(t)
	writer, follower := server.Connect().PgConn(), server.Connect().PgConn()
	expect(t, writer, "CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
	rows, ended := subscribe(t, follower, "t")
	expectLine(t, rows, "+I\t1")
	expect(t, writer, "DELETE FROM t")
	expectLine(t, rows, "-D\t1")

	if err := follower.CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectCode(t, <-ended, "57014")
	expect(t, follower, "SELECT count(*) FROM t", "0")
}

func TestCopyBothWays(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TABLE t (id int, note text)")
	for options, data := range map[string]string{
		"":                     "1\ttab\\there\n2\t\\N\n3\t\n",
		"(FORMAT csv, HEADER)": "id,note\n1,\"a,\"\"b\"\"\"\n2,\n3,\"\"\n",
	} {
		tag, err := conn.CopyFrom(t.Context(), iotest.OneByteReader(strings.NewReader(data)), "COPY t FROM STDIN "+options)
		if err != nil || tag.String() != "COPY 3" {
			t.Fatalf("got %q, %v", tag, err)
		}
		var copied strings.Builder
		_, err = conn.CopyTo(t.Context(), &copied, "COPY (SELECT * FROM t ORDER BY id) TO STDOUT "+options)
		if err != nil || copied.String() != data {
			t.Errorf("wanted %q, got %q, %v", data, &copied, err)
		}
		expect(t, conn, "TRUNCATE t")
	}
}

func TestCopyThatIsCalledOffWritesNothing(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	expect(t, conn, "CREATE TABLE t (id int)")
	for _, data := range []string{"1\n2\n", "1\n\\.\n"} {
		broken := io.MultiReader(strings.NewReader(data), iotest.ErrReader(errors.New("no more")))
		_, err := conn.CopyFrom(t.Context(), broken, "COPY t FROM STDIN")
		expectCode(t, err, "57014")
		expect(t, conn, "SELECT count(*) FROM t", "0")
	}
}

func TestBinaryArraysKeepTheirDimensions(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect()
	sent := [][]int32{{1, 2, 3}, {4, 5, 6}}
	var got [][]int32
	var dimensions string
	err := conn.QueryRow(t.Context(), "SELECT $1::int[], array_dims($1::int[])", pgx.QueryResultFormats{pgx.BinaryFormatCode}, sent).Scan(&got, &dimensions)
	if err != nil || !reflect.DeepEqual(got, sent) || dimensions != "[1:2][1:3]" {
		t.Errorf("got %v of %s, %v", got, dimensions, err)
	}
}

func TestBinaryValuesSurviveStatementsAndCopy(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect()
	var price pgtype.Numeric
	if err := price.Scan("-12345678901234567890.0625"); err != nil {
		t.Fatal(err)
	}
	moment := time.Date(1969, 12, 31, 23, 59, 59, 123456000, time.UTC)
	for name, value := range map[string]any{
		"boolean": true, "smallint": int16(-2), "integer": int32(1 << 30), "bigint": int64(9007199254740993),
		"real": float32(0.1), "double precision": 1e-300, "numeric(30,4)": price,
		"text": "Zoë", "varchar(3)": "abc", "char(3)": "a  ", "bytea": []byte{0, 255},
		"date": moment.Truncate(24 * time.Hour), "time": pgtype.Time{Microseconds: 1, Valid: true},
		"timestamp": moment, "timestamptz": moment.Local(),
		"interval": pgtype.Interval{Months: -1, Days: 2, Microseconds: 3, Valid: true},
		"uuid":     [16]byte{1, 15: 2}, "json": []any{1.0}, "jsonb": map[string]any{"k": "v"},
		"integer[]": []any{int32(1), nil}, "text[]": []any{"a b", ""},
		"int8range": pgtype.Range[any]{Lower: int64(-1), LowerType: pgtype.Inclusive, UpperType: pgtype.Unbounded, Valid: true},
	} {
		table := pgx.Identifier{name}
		expect(t, conn.PgConn(), "CREATE TABLE "+table.Sanitize()+" (v "+name+")")
		if _, err := conn.CopyFrom(t.Context(), table, []string{"v"}, pgx.CopyFromRows([][]any{{value}})); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for run := range 10 {
			if _, err := conn.Exec(t.Context(), "INSERT INTO "+table.Sanitize()+" VALUES ($1)", value); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			rows, _ := conn.Query(t.Context(), "SELECT v FROM "+table.Sanitize(), pgx.QueryResultFormats{pgx.BinaryFormatCode})
			got, err := pgx.CollectRows(rows, pgx.RowTo[any])
			if err != nil || len(got) != run+2 {
				t.Fatalf("%s: got %v, %v", name, got, err)
			}
			for _, v := range got {
				if !reflect.DeepEqual(v, value) {
					t.Fatalf("%s: wanted %#v, got %#v", name, value, v)
				}
			}
		}
	}
}

func TestBatchIsOneTransaction(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect()
	expect(t, conn.PgConn(), "CREATE TABLE t (a int PRIMARY KEY)")
	var batch pgx.Batch
	for _, a := range []int{1, 2, 1, 3} {
		batch.Queue("INSERT INTO t VALUES ($1)", a)
	}
	expectCode(t, conn.SendBatch(t.Context(), &batch).Close(), "23505")
	expect(t, conn.PgConn(), "SELECT count(*) FROM t", "0")
}

func TestUnreadRowsDoNotUndoAStatement(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	fetchOne := func(sql string) {
		t.Helper()
		for _, message := range []pgproto3.FrontendMessage{
			&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Sync{},
		} {
			conn.Frontend().Send(message)
		}
		if err := conn.Frontend().Flush(); err != nil {
			t.Fatal(err)
		}
		for _, want := range []pgproto3.BackendMessage{
			&pgproto3.ParseComplete{}, &pgproto3.BindComplete{}, &pgproto3.DataRow{},
			&pgproto3.PortalSuspended{}, &pgproto3.ReadyForQuery{},
		} {
			if got, err := conn.ReceiveMessage(t.Context()); reflect.TypeOf(got) != reflect.TypeOf(want) {
				t.Fatalf("%s: wanted %T, got %+v, %v", sql, want, got, err)
			}
		}
	}
	expect(t, conn, "CREATE TABLE t (a int)")
	fetchOne("INSERT INTO t VALUES (1), (2) RETURNING a")
	expect(t, conn, "BEGIN")
	fetchOne("UPDATE t SET a = a * 10 RETURNING a")
	fetchOne("SELECT a FROM t")
	expect(t, conn, "COMMIT")
	expect(t, conn, "SELECT sum(a) FROM t", "30")
}

func TestDeallocateDropsAPreparedStatement(t *testing.T) {
	t.Parallel()
	conn := testserver.Start(t).Connect().PgConn()
	for _, drop := range []string{"DEALLOCATE s", "DEALLOCATE ALL", "DISCARD ALL"} {
		if _, err := conn.Prepare(t.Context(), "s", "SELECT 1", nil); err != nil {
			t.Fatal(err)
		}
		expect(t, conn, drop)
		expectCode(t, conn.ExecPrepared(t.Context(), "s", nil, nil, nil).Read().Err, "26000")
	}
}
