package redis

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/format/json"
	"streamsql/connectors/format/raw"
	"streamsql/internal/testserver"
)

var check, equal = connectortest.Check, connectortest.Equal

// newTable returns a table whose key is its first column.
func newTable(server *testserver.Redis, columns string, options ...string) connectortest.Table {
	c := Connector{format.Registry{"json": json.Plain, "raw": raw.Format, "debezium-json": json.Debezium}}
	table := connectortest.NewTable(c, columns, append([]string{"host", server.Host, "port", server.Port, "password", testserver.RedisPassword}, options...)...)
	table.PrimaryKey = []int{0}
	return table
}

func newFinder(t testing.TB, table connectortest.Table) connectors.Finder {
	f, err := table.Connector.(connectors.Searchable).Finder(table.Table, connectors.Search{
		Keys: table.PrimaryKey, Columns: table.Output("", changelog.Upsert, len(table.Columns)).Columns,
	})
	check(t, err)
	t.Cleanup(func() { check(t, f.Close()) })
	return f
}

// find spells the rows that have the keys of those in b. An error is the last line.
func find(t testing.TB, f connectors.Finder, table connectortest.Table, b *changelog.Batch) []string {
	out := changelog.NewBatch(table.Types())
	if err := f.Find(t.Context(), &changelog.Batch{Cols: b.Pick(nil, table.PrimaryKey), Weights: b.Weights}, out); err != nil {
		return []string{connectortest.ErrorLine(err)}
	}
	return connectortest.Lines(out)
}

func numbered(t testing.TB, table connectortest.Table, n int) *changelog.Batch {
	var rows [][]string
	for i := range n {
		rows = append(rows, []string{strconv.Itoa(i), "7"})
	}
	return connectortest.Batch(t, table.Columns, rows...)
}

func TestSink(t *testing.T) {
	server, tables := testserver.StartRedis(t), 0
	connectortest.TestSinkReadBy(t, func(t *testing.T) (connectortest.Table, func() []string) {
		tables++
		table := newTable(server, "id int, n int", keyPrefix.Key(), strconv.Itoa(tables)+":")
		f, keys := newFinder(t, table), numbered(t, table, 220)
		return table, func() []string { return find(t, f, table, keys) }
	})
}

func TestRowsReadBack(t *testing.T) {
	server := testserver.StartRedis(t)
	for i, options := range [][]string{nil, {"format", "json"}, {"format", "json", include.Key(), "EXCEPT_KEY", ttl.Key(), "1 h"}} {
		table := newTable(server, "a text, b text, Data bytea, tags array<int>, at timestamptz", append(options, database.Key(), strconv.Itoa(i))...)
		table.PrimaryKey = []int{0, 1}
		b := connectortest.Batch(t, table.Columns, []string{"x:y", "z", `\x00ff0d0a`, "{1,NULL}", "2026-03-01 10:00Z"},
			[]string{"x", "y:z", connectortest.Null, connectortest.Null, connectortest.Null}, []string{`x\`, "", "", "{}", "1969-01-01 00:00Z"})
		check(t, table.Write(t.Context(), "1", b, nil))
		equal(t, find(t, newFinder(t, table), table, b), connectortest.Lines(b)...)
	}
	equal(t, server.Do("HMGET", `x\:y:z`, "a", "tags"), "x:y", "{1,NULL}")
	equal(t, server.Do("DBSIZE"), "3")
	equal(t, server.Do("-n", "2", "GET", `x:y\:z`), `{"Data":null,"tags":null,"at":null}`)
	if left, _ := strconv.Atoi(server.Do("-n", "2", "TTL", `x:y\:z`)[0]); left <= 0 {
		t.Error("the key does not expire")
	}
}

func TestTheLastChangeOfAKeyHolds(t *testing.T) {
	server := testserver.StartRedis(t)
	table := newTable(server, "id int, n int")
	server.Do("HSET", "2", "id", "2", "n", "5")
	b := connectortest.Batch(t, table.Columns, []string{"0", "1"}, []string{"0", "1"}, []string{"1", "1"}, []string{"0", "2"}, []string{"1", "1"}, []string{"2", connectortest.Null})
	check(t, table.Write(t.Context(), "1", b, []changelog.Op{changelog.Insert, changelog.Delete, changelog.Insert, changelog.Insert, changelog.Delete, changelog.UpdateAfter}))
	f := newFinder(t, table)
	equal(t, find(t, f, table, numbered(t, table, 3)), "+ 0 2", "+ 2 NULL")

	server.Crash()
	connectortest.Contains(t, find(t, newFinder(t, table), table, b)[0], "08006")
	server.Start()
	equal(t, find(t, f, table, numbered(t, table, 3)), "+ 0 2", "+ 2 NULL")
}

func TestAWriterFillsUp(t *testing.T) {
	table := newTable(testserver.StartRedis(t), "id int, v text")
	opened, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{})
	check(t, err)
	w, err := opened.Writer(0, 1)
	check(t, err)
	check(t, w.Write(connectortest.Batch(t, table.Columns, []string{"1", strings.Repeat("x", connectors.FullBytes)}), nil))
	full := w.(connectors.Buffered).Full()
	_, err = w.Prepare(1, false)
	if check(t, err); !full || w.(connectors.Buffered).Full() {
		t.Error("the writer must be full until it is prepared")
	}
}

func TestALateTransactionIsRefused(t *testing.T) {
	server := testserver.StartRedis(t)
	table := newTable(server, "id int, n int")
	opened, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{Incarnation: "1"})
	check(t, err)
	late := opened.(*sink)
	defer late.Close()
	connectortest.Fails(t, late.fenced(t.Context(), func(tx *goredis.Tx) error {
		check(t, table.Write(t.Context(), "1", numbered(t, table, 1), nil))
		return late.transact(t.Context(), tx, appendKeyed(nil, "DEL", []byte("0"), 0))
	}), "08006", "came between")
	equal(t, server.Do("HGET", "0", "n"), "7")
}

func TestErrors(t *testing.T) {
	server := testserver.StartRedis(t)
	for want, options := range map[string][]string{
		"28P01": {"password", "wrong"}, "DB index": {"database", "99"}, "is one row": {"format", "debezium-json"}, "did you mean": {"prot", "1"},
		"must be true": {authorities.Key(), "ca.pem"},
	} {
		table := newTable(server, "id int, n int", options...)
		connectortest.Fails(t, table.Connector.(connectors.Checker).Check(t.Context(), table.Table), want)
	}
	table := newTable(server, "id numeric, n int")
	_, err := table.Connector.Describe(table.Table)
	connectortest.Fails(t, err, "0A000")

	table = newTable(server, "id int, n int")
	server.Do("HSET", "0", "N", "many")
	connectortest.Contains(t, find(t, newFinder(t, table), table, numbered(t, table, 1))[0], `key "0", column "n": invalid input syntax for type integer: "many"`)
	server.Do("SET", "0", "text")
	connectortest.Contains(t, find(t, newFinder(t, table), table, numbered(t, table, 1))[0], "42804", "WRONGTYPE")
}

func TestAccessControl(t *testing.T) {
	server := testserver.StartRedis(t)
	server.Do("ACL", "SETUSER", "job", "on", ">secret", "~mine:*", "+ping", "+watch", "+multi", "+exec", "+set", "+del", "+hset", "+hgetall")
	table := newTable(server, "id int, n int", "username", "job", "password", "secret", keyPrefix.Key(), "mine:")
	rows := numbered(t, table, 1)
	check(t, table.Connector.(connectors.Checker).Check(t.Context(), table.Table))
	check(t, table.Write(t.Context(), "1", rows, nil))
	equal(t, find(t, newFinder(t, table), table, rows), "+ 0 7")
	server.Do("ACL", "SETUSER", "job", "-hset")
	connectortest.Fails(t, table.Write(t.Context(), "1", rows, nil), "42501", "hset")
	server.Do("ACL", "SETUSER", "job", "+hset")
	server.Do("CONFIG", "SET", "maxmemory", "1")
	connectortest.Fails(t, table.Write(t.Context(), "1", rows, nil), "08006", "OOM")
}

func TestTLS(t *testing.T) {
	server, store := testserver.StartRedis(t), testserver.WriteCertificate(t, t.TempDir(), testserver.Loopback)
	table := newTable(server, "id int, n int", "port", server.ServeTLS(store), "ssl", "true", authorities.Key(), store, identity.Key(), store)
	rows := numbered(t, table, 1)
	check(t, table.Write(t.Context(), "1", rows, nil))
	equal(t, find(t, newFinder(t, table), table, rows), "+ 0 7")
	for _, c := range [][2]string{{identity.Key(), "08006"}, {authorities.Key(), "unknown authority"}, {"ssl", "'ssl'"}} {
		delete(table.Options, c[0])
		connectortest.Fails(t, table.Connector.(connectors.Checker).Check(t.Context(), table.Table), c[1])
	}
}

func TestASilentServerCanBeLeft(t *testing.T) {
	server := testserver.StartRedis(t)
	table := newTable(server, "id int, n int", timeout.Key(), "1 h")
	server.Do("CLIENT", "PAUSE", "3600000", "WRITE")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if err := table.Write(ctx, "1", numbered(t, table, 1), nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func BenchmarkRedis(b *testing.B) {
	table := newTable(testserver.StartRedis(b), "id int, n int")
	rows, f, out := numbered(b, table, changelog.BatchRows), newFinder(b, table), changelog.NewBatch(table.Types())
	measure := func(name string, batch func() error) {
		b.Run(name, func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); out.Reset() {
				check(b, batch())
			}
			connectortest.ReportRows(b, b.N*rows.Len())
		})
	}
	measure("write", func() error { return table.Write(b.Context(), "1", rows, nil) })
	measure("find", func() error {
		return f.Find(b.Context(), &changelog.Batch{Cols: rows.Cols[:1], Weights: rows.Weights}, out)
	})
}
