package redis

import (
	"context"

	goredis "github.com/redis/go-redis/v9"

	"streamsql/changelog"
	"streamsql/connectors"
)

type sink struct {
	client
	// Each transaction watches this key, which it sets and deletes. So one that was given up for lost,
	// and reaches the server after a later one, is refused and cannot put older values back.
	fence string
}

// Sink opens the table for writing.
func (c Connector) Sink(_ context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	return &sink{client{table: checked}, keyPrefix.Get(t.Options) + "streamsql-fence-" + output.Incarnation}, nil
}

// Serial keeps even inserts in order, since two may have one key.
func (s *sink) Serial() bool { return true }

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error { return s.Commit(ctx, receipts) }

func (s *sink) Commit(ctx context.Context, receipts [][]byte) error {
	for _, rest := range receipts {
		for len(rest) > 0 {
			var commands []byte
			_, rest = changelog.ReadWord(rest)
			commands, rest = changelog.ReadSpan(rest)
			if err := s.fenced(ctx, func(tx *goredis.Tx) error { return s.transact(ctx, tx, commands) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sink) fenced(ctx context.Context, work func(*goredis.Tx) error) error {
	return s.run(ctx, func(server *goredis.Client) error { return server.Watch(ctx, work, s.fence) })
}

func (s *sink) transact(ctx context.Context, tx *goredis.Tx, commands []byte) error {
	pipe := tx.TxPipeline()
	for len(commands) > 0 {
		var words []any
		words, commands = readCommand(commands)
		pipe.Do(ctx, words...)
	}
	pipe.Set(ctx, s.fence, "", 0)
	pipe.Del(ctx, s.fence)
	replies, err := pipe.Exec(ctx)
	// A transaction is aborted for a command that was refused, whose error is the cause.
	for _, reply := range replies {
		if cause := reply.Err(); cause != nil && !goredis.IsExecAbortError(cause) {
			return cause
		}
	}
	return err
}
