package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"streamsql/dyntable"
	"streamsql/internal/s3/s3test"
	"streamsql/internal/sqlerr"
	"streamsql/internal/testserver"
)

func inBucket(bucket *s3test.Server, folder string) dyntable.Location {
	at := dyntable.Location{Path: "s3://" + s3test.Bucket + "/" + folder, Options: map[string]string{}}
	for pair := range slices.Chunk(bucket.Options(), 2) {
		at.Options[pair[0]] = pair[1]
	}
	return at
}

func createSavepoint(name string, at dyntable.Location) string {
	sql := fmt.Sprintf("CREATE SAVEPOINT %s TO '%s'", name, at.Path)
	var options []string
	for _, key := range slices.Sorted(maps.Keys(at.Options)) {
		options = append(options, fmt.Sprintf("'%s' = '%s'", key, at.Options[key]))
	}
	if options == nil {
		return sql
	}
	return sql + " WITH (" + strings.Join(options, ", ") + ")"
}

func TestSavepointInABucket(t *testing.T) {
	s, _, _ := startProbed(t)
	bucket := s3test.Start(t)
	at := inBucket(bucket, "saves/a")
	bucket.Put("saves/ab", []byte("a neighbour"))
	s.run("CREATE TABLE t AS SELECT generate_series(1, 100) AS n", "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t",
		"CREATE SECRET key AS '"+s3test.AccessKey+"'", strings.Replace(createSavepoint("a", at), "'"+s3test.AccessKey+"'", "SECRET key", 1))
	s.expect("SELECT name, location FROM streamsql.savepoints", "(a,s3://lake/saves/a)")
	s.expectError(createSavepoint("b", at), sqlerr.DuplicateFile)
	s.expectError(createSavepoint("b", inBucket(bucket, "saves/../b")), sqlerr.InvalidParameterValue)

	restored := testserver.New(t, "--workers", "3")
	var flags []string
	for key, value := range at.Options {
		flags = append(flags, "--with", key+"="+value)
	}
	restored.Restore(at.Path, flags...)
	restored.Start()
	testserver.Expect(t, restored.Connect().PgConn(), "SELECT * FROM v", "5050")

	s.run("DROP SAVEPOINT a")
	if keys := bucket.Keys(); !slices.Equal(keys, []string{"saves/ab"}) {
		t.Errorf("the bucket has %v", keys)
	}
}

func TestFailuresOfABucket(t *testing.T) {
	s, _, config := startProbed(t)
	bucket := s3test.Start(t)
	at := inBucket(bucket, "a")
	config.Dir = "/restored"
	expectRefused := func(want sqlerr.Code) {
		t.Helper()
		if _, err := dyntable.Restore(t.Context(), at, config); !sqlerr.Is(err, want) {
			t.Fatalf("got %v, want an error %s", err, want)
		}
	}

	bucket.Refused.Store(new("savepoint.json"))
	s.expectError(createSavepoint("a", at), sqlerr.InsufficientPrivilege)
	s.expect("SHOW SAVEPOINTS", "")
	if keys := bucket.Keys(); len(keys) > 0 {
		t.Errorf("the bucket has %v", keys)
	}
	bucket.Refused.Store(nil)

	s.run("CREATE SECRET key AS '"+s3test.AccessKey+"'", strings.Replace(createSavepoint("a", at), "'"+s3test.AccessKey+"'", "SECRET key", 1))
	keys := bucket.Keys()
	bucket.Put(keys[len(keys)-1], []byte("cut short"))
	expectRefused(sqlerr.DataCorrupted)
	at.Path += "/store" // It has files, and no manifest.
	expectRefused(sqlerr.UndefinedFile)

	bucket.Down.Store(true)
	s.expectError("DROP SAVEPOINT a", sqlerr.ConnectionFailure)
	bucket.Down.Store(false)
	s.run("ALTER SECRET key AS 'revoked-key'", "DROP SAVEPOINT a")
	if len(s.notices) != 1 || !strings.Contains(s.notices[0], "are left in") || strings.Contains(s.notices[0], "revoked-key") {
		t.Errorf("got the notices %q", s.notices)
	}
	s.expect("SHOW SAVEPOINTS", "")
}
