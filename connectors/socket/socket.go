// Package socket is the connector that reads lines from a TCP port. A connection cannot be read
// again, so the lines since the last checkpoint are lost whenever a job restarts.
package socket

import (
	"context"
	"encoding/binary"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/connectors/internal/direct"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	hostname     = option.String("hostname", "The host to connect to.").Required()
	port         = option.Int("port", "Its port.", 1, 65535).Required()
	formatOption = option.String("format", "How a line is spelled.").Required()

	// Options are the connector's own options.
	Options = option.Set{hostname, port, formatOption, option.Enum("byte-delimiter", "Lines end in a newline, and nothing else can be set.", "10").Default("10")}
)

const noReplay = "a socket cannot be read again: lines since the last checkpoint are lost when its job or the server restarts"

// Connector reads lines in any of its formats. It is no [connectors.Checker], since the other side may take only one connection.
type Connector struct {
	direct.ReadOnly
	Formats format.Registry
}

func (c Connector) check(t connectors.Table) (format.Codec, []string, error) {
	if err := direct.NoMetadata(t); err != nil {
		return nil, nil, err
	}
	return c.Formats.Codec(formatOption.Get(t.Options), Options, t.Schema())
}

// Describe checks the table's options and columns.
func (c Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	codec, notices, err := c.check(t)
	if err != nil {
		return connectors.Traits{}, err
	}
	records := codec.Traits()
	return connectors.Traits{Readable: true, Updating: records.Updating, SkipsBadRecords: records.SkipsBadRecords, Notices: append(notices, noReplay)}, nil
}

// source has one partition. Its position counts chunks, and only tells whether a checkpoint has them all.
type source struct {
	connectors.Scan
	codec    format.Codec
	columns  int
	address  string
	decoders format.DecoderPool
	durable  atomic.Uint64
}

// Forgot is true: a connection brings only what is sent from then on.
func (*source) Forgot(context.Context, []byte, []string) (bool, error) { return true, nil }

// Source opens the table for reading.
func (c Connector) Source(_ context.Context, t connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	codec, _, err := c.check(t)
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(hostname.Get(t.Options), strconv.FormatInt(port.Get(t.Options), 10))
	return &source{Scan: scan, codec: codec, columns: len(t.Columns), address: address}, nil
}

const partition = "connection"

func (s *source) Partitions(context.Context) ([]string, error) { return []string{partition}, nil }

func (s *source) Poll() time.Duration { return time.Second }

func (s *source) Durable(positions map[string][]byte) {
	if position := positions[partition]; position != nil {
		s.durable.Store(binary.BigEndian.Uint64(position))
	}
}

func (s *source) Open(ctx context.Context, _ string, position []byte) (connectors.Reader, error) {
	r := &reader{source: s, pieces: make(chan format.Piece, piecesAhead), stopped: make(chan struct{})}
	if len(position) == 8 {
		r.chunks = binary.BigEndian.Uint64(position)
	} else if position != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "invalid position in a socket: %x", position)
	}
	s.durable.Store(r.chunks)
	conn, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	go r.run(ctx, conn)
	return r, nil
}

const dialTimeout = 10 * time.Second

func (s *source) dial(ctx context.Context) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, sqlerr.New(sqlerr.ConnectionFailure, "could not connect to %s: %w", s.address, err)
	}
	return conn, nil
}

func (s *source) Close() error { return nil }
