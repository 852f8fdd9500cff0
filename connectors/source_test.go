package connectors

import (
	"io"
	"testing"

	"streamsql/internal/sqlerr"
)

func TestClosedConnectionIsNotTheEndOfAPartition(t *testing.T) {
	if !Ended(io.EOF) || Ended(sqlerr.New(sqlerr.ConnectionFailure, "could not read: %w", io.EOF)) {
		t.Fatal("only a bare io.EOF ends a partition")
	}
}
