package testserver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Connect returns a connection that is closed when the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Fields returns the values of a row as text, with "NULL" for NULL.
func Fields(values [][]byte) []string {
	fields := make([]string, len(values))
	for i, value := range values {
		if fields[i] = string(value); value == nil {
			fields[i] = "NULL"
		}
	}
	return fields
}

// Line spells a row as its [Fields] with a space between them.
func Line(values [][]byte) string { return strings.Join(Fields(values), " ") }

// Lines runs statements, and returns the last one's rows, as [Line] spells them.
func Lines(ctx context.Context, conn *pgconn.PgConn, sql string) (lines []string, err error) {
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	return spelled(results[len(results)-1:], Line), nil
}

// AllRows runs statements, and returns the rows of them all, also those that came before an error.
func AllRows(ctx context.Context, conn *pgconn.PgConn, sql string, spell func([][]byte) string) ([]string, error) {
	results, err := conn.Exec(ctx, sql).ReadAll()
	return spelled(results, spell), err
}

func spelled(results []*pgconn.Result, spell func([][]byte) string) (rows []string) {
	for _, result := range results {
		for _, values := range result.Rows {
			rows = append(rows, spell(values))
		}
	}
	return rows
}

// Run is [Lines] for statements that must succeed.
func Run(t testing.TB, conn *pgconn.PgConn, sql string) []string {
	t.Helper()
	lines, err := Lines(t.Context(), conn, sql)
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return lines
}

// Expect ends the test unless [Run] gives exactly these lines.
func Expect(t testing.TB, conn *pgconn.PgConn, sql string, want ...string) {
	t.Helper()
	if got := Run(t, conn, sql); !slices.Equal(got, want) {
		t.Fatalf("%s gives %q, want %q", sql, got, want)
	}
}

// Code returns the SQLSTATE of a server's error. It is "" for nil, and "no answer" for any other error.
func Code(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	} else if err != nil {
		return "no answer"
	}
	return ""
}
