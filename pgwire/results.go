package pgwire

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/pgtype"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// maxRowSize is the largest message that clients accept.
const maxRowSize = 1<<30 - 1

var errResultTypeChanged = sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")

// formats are the format codes of a Bind message: none for text, one for all
// values, or one for each.
type formats []int16

func (f formats) of(i int) int16 {
	if len(f) == 0 {
		return pgproto3.TextFormat
	}
	return f[min(i, len(f)-1)]
}

func (f formats) check(values int, what string) error {
	if len(f) > 1 && len(f) != values {
		return protocolViolation("bind message has %d formats for %d %ss", len(f), values, what)
	}
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return nil
}

func checkWidth(columns []changelog.Column) error {
	if len(columns) > math.MaxInt16 {
		return sqlerr.New(sqlerr.TooManyColumns, "a result can have at most %d columns", math.MaxInt16)
	}
	return nil
}

func rowDescription(columns []changelog.Column, formats formats) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name:                 unsafecast.Bytes(column.Name),
			TableOID:             column.Origin.Relation,
			TableAttributeNumber: column.Origin.Number,
			DataTypeOID:          pgtype.OID(column.Type),
			DataTypeSize:         pgtype.Size(column.Type),
			TypeModifier:         pgtype.Modifier(column.Type),
			Format:               formats.of(i),
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

// results writes one statement's rows into the connection's output.
type results struct {
	conn *conn
	ctx  context.Context
	// portal is nil for a simple query.
	portal *portal
	// formats are those of a simple query.
	formats  formats
	encoders []func(dst []byte, v *changelog.Vector, i int) []byte

	// Once sent reaches a limit that is not 0, yield waits for the next Execute.
	// That is put off until there is another row or a flush, so that a result
	// that just fits its limit completes.
	limit, sent int
	yield       func(struct{}) bool
}

// PreferBinary has a simple query's rows sent in binary, as those of a BINARY cursor are. It comes before
// Begin. It does nothing to a portal, whose Bind message has chosen the formats.
func PreferBinary(to Results) {
	if r, ok := to.(*results); ok {
		r.formats = formats{pgproto3.BinaryFormat}
	}
}

func (r *results) Begin(columns []changelog.Column) error {
	formats := r.formats
	if r.portal != nil {
		sameType := func(a, b changelog.Column) bool { return pgtype.OID(a.Type) == pgtype.OID(b.Type) }
		if !slices.EqualFunc(columns, r.portal.Columns, sameType) {
			return errResultTypeChanged
		}
		formats = r.portal.formats
	} else {
		if err := checkWidth(columns); err != nil {
			return err
		}
		r.conn.out.send(rowDescription(columns, formats))
	}

	zone := r.conn.zone.Load()
	r.encoders = make([]func([]byte, *changelog.Vector, int) []byte, len(columns))
	for i, column := range columns {
		if formats.of(i) == pgproto3.BinaryFormat {
			r.encoders[i] = pgtype.Encoder(column.Type, zone)
		} else {
			r.encoders[i] = pgtext.Formatter(column.Type, zone)
		}
	}
	return nil
}

// position is how far a batch has been sent: to a row, and so many copies of it.
type position struct {
	row    int
	copies int64
}

func (r *results) Write(b *changelog.Batch) error {
	for at := (position{}); at.row < b.Len(); {
		if err := r.awaitDemand(); err != nil {
			return err
		}
		if err := r.writeSome(b, &at); err != nil {
			return err
		}
	}
	return nil
}

func (r *results) Flush() error {
	if err := r.conn.out.flush(); err != nil {
		return err
	}
	return r.awaitDemand()
}

func (r *results) limitReached() bool { return r.limit > 0 && r.sent == r.limit }

// awaitDemand returns nil when the client wants another row.
func (r *results) awaitDemand() error {
	if r.limitReached() && !r.yield(struct{}{}) {
		return ErrPortalClosed
	}
	return r.ctx.Err()
}

// writeSome goes on through a batch until the limit, or until it has filled and flushed the output.
func (r *results) writeSome(b *changelog.Batch, at *position) error {
	out := &r.conn.out
	out.mu.Lock()
	defer out.mu.Unlock()
	for at.row < b.Len() && !r.limitReached() {
		if at.copies >= b.Weights[at.row] {
			*at = position{row: at.row + 1}
			continue
		}
		// The output takes only whole rows, so it is sound even if an encoder panics.
		pending := r.appendRow(out.pending, b.Cols, at.row)
		if size := len(pending) - len(out.pending); size > maxRowSize {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "row of %d bytes exceeds the limit of %d bytes", size, maxRowSize)
		}
		out.pending = pending
		r.sent++
		if at.copies++; at.copies == b.Weights[at.row] { // Now, so that a limit is not met with rows seemingly left.
			*at = position{row: at.row + 1}
		}
		if len(pending) >= flushSize {
			return out.flushLocked()
		}
	}
	return nil
}

// appendRow appends a DataRow message. Values are encoded in place, which
// pgproto3.DataRow cannot do.
func (r *results) appendRow(dst []byte, columns []*changelog.Vector, row int) []byte {
	start := len(dst) + 1
	dst = append(dst, 'D', 0, 0, 0, 0)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(r.encoders)))
	for c, encode := range r.encoders {
		dst = pgtype.AppendField(dst, encode, columns[c], row)
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}
