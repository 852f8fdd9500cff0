package redis

import (
	"context"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// A receipt is a run of transactions, each the number of its commands as a word, and then the commands as a span.
type sink struct {
	client
	// Each transaction watches a key, which it sets and deletes. So one that was given up for lost,
	// and reaches the server after a later one, is refused and cannot put older values back.
	watch, begin, end []byte
	commands          []byte
}

// framing is how many commands begin and end have.
const framing = 4

// Sink opens the table for writing.
func (c Connector) Sink(_ context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	fence := keyPrefix.Get(t.Options) + "streamsql-fence-" + output.Incarnation
	return &sink{
		client: client{table: checked}, watch: appendCommand(nil, "WATCH", fence), begin: appendCommand(nil, "MULTI"),
		end: appendCommand(appendCommand(appendCommand(nil, "SET", fence, ""), "DEL", fence), "EXEC"),
	}, nil
}

// Serial keeps even inserts in order, since two may have one key.
func (s *sink) Serial() bool { return true }

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error { return s.Commit(ctx, receipts) }

func (s *sink) Commit(ctx context.Context, receipts [][]byte) error {
	for _, rest := range receipts {
		for len(rest) > 0 {
			var n int64
			var commands []byte
			n, rest = changelog.ReadWord(rest)
			commands, rest = changelog.ReadSpan(rest)
			if err := s.transact(ctx, commands, int(n)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sink) transact(ctx context.Context, commands []byte, n int) error {
	if err := s.run(ctx, s.watch, 1, nil); err != nil {
		return err
	}
	s.commands = append(append(append(s.commands[:0], s.begin...), commands...), s.end...)
	return s.run(ctx, s.commands, n+framing, func(int) error {
		if s.reply.null {
			return sqlerr.New(sqlerr.ConnectionFailure, "an earlier attempt came between")
		}
		return nil
	})
}
