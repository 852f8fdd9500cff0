package socket

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

const (
	// piecesAhead bounds what is received before the engine asks for it.
	piecesAhead  = 16
	redialPeriod = 200 * time.Millisecond
)

// reader receives on a goroutine of its own, since Read must not wait.
type reader struct {
	*source
	chunks  uint64
	pieces  chan format.Piece
	stop    context.CancelFunc
	stopped chan struct{}
	// trouble is why there is no connection, or nil.
	trouble atomic.Pointer[sqlerr.Error]
}

// run receives, and connects again whenever the connection ends, until it meets data that cannot be cut into records.
func (r *reader) run(ctx context.Context, conn net.Conn) {
	defer close(r.stopped)
	for {
		if conn != nil {
			r.trouble.Store(nil)
			if err := guard.Run(func() error { return r.receive(ctx, conn) }); err != nil {
				r.trouble.Store(format.Placed(sqlerr.From(err), r.address, ""))
				return
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(redialPeriod):
		}
		var err error
		if conn, err = r.dial(ctx); err != nil {
			r.trouble.Store(sqlerr.From(err))
		}
	}
}

// receive returns nil when the connection ends. A line that a broken one left unfinished is dropped.
func (r *reader) receive(ctx context.Context, conn net.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for stream := format.NewStream(r.codec, conn); ; {
		piece, err := stream.Next()
		if fault, ofData := errors.AsType[*sqlerr.Error](err); ofData {
			return fault
		} else if piece.Data == nil {
			return nil
		}
		select {
		case r.pieces <- piece:
		case <-ctx.Done():
			return nil
		}
		if r.Wake != nil {
			r.Wake()
		}
	}
}

// Read holds back an error until a checkpoint has all that was read, since the job then goes back to its checkpoint.
func (r *reader) Read(ctx context.Context) (connectors.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	trouble := r.trouble.Load()
	select {
	case piece := <-r.pieces:
		r.chunks++
		return &chunk{source: r.source, piece: piece, number: r.chunks}, nil
	default:
	}
	if trouble != nil && (!r.Checkpointed || r.durable.Load() == r.chunks) {
		return nil, trouble
	}
	return nil, nil
}

func (r *reader) Close() error {
	r.stop()
	<-r.stopped
	return nil
}

type chunk struct {
	*source
	piece  format.Piece
	number uint64
	rows   format.Rows
}

func (c *chunk) Decode(out *changelog.Batch) (bad []connectors.BadRecord) {
	c.rows = format.Rows{Cols: make([]*changelog.Vector, c.columns), Weights: out.Weights}
	for i, column := range c.Columns {
		c.rows.Cols[column] = out.Cols[i]
	}
	c.decoders.Decode(c.codec, c.piece.Block, &c.rows)
	out.Weights = c.rows.Weights
	places := c.piece.Places()
	for _, fault := range c.rows.Faults {
		record := c.describe(fault.Record, places)
		record.Err = format.Placed(fault.Err, record.Place, fault.Column)
		bad = append(bad, record)
	}
	return bad
}

func (c *chunk) Locate(row int) connectors.BadRecord {
	return c.describe(c.rows.Records[row], c.piece.Places())
}

func (c *chunk) describe(record format.Span, places func(format.Span) string) connectors.BadRecord {
	return connectors.BadRecord{Place: c.address + ": " + places(record), Raw: slices.Clone(c.piece.Data[record.Start:record.End])}
}

func (c *chunk) Position() []byte { return binary.BigEndian.AppendUint64(nil, c.number) }

func (c *chunk) Release() {}
