package connectortest

import (
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors/format"
)

// Codec is a format under test, fitted to some columns.
type Codec struct {
	format.Codec
	Columns []changelog.Column
}

// NewCodec fits a format to a list of columns, with options that are spelled "key=value".
func NewCodec(f format.Format, messages bool, columns string, options ...string) (Codec, error) {
	schema := format.Schema{Columns: Columns(columns), Options: map[string]string{}, Messages: messages}
	for _, o := range options {
		key, value, _ := strings.Cut(o, "=")
		schema.Options[key] = value
	}
	if _, err := f.Options().Check(schema.Options); err != nil {
		return Codec{}, err
	}
	codec, err := f.Codec(schema)
	return Codec{codec, schema.Columns}, err
}

// Frame makes a block of messages.
func Frame(messages ...[]byte) (block format.Block) {
	for _, message := range messages {
		block.Data = append(append(block.Data, message...), '\n')
		block.Ends = append(block.Ends, len(block.Data)-1)
	}
	return block
}

// Decode spells the rows of some messages, and then their faults.
func (c Codec) Decode(messages ...[]byte) []string { return c.decode(Frame(messages...)) }

// DecodeStream is Decode for a whole stream.
func (c Codec) DecodeStream(stream []byte) []string {
	layout, start, err := c.Begin(stream, true)
	if err != nil {
		return []string{ErrorLine(err)}
	}
	return c.decode(format.Block{Data: stream[start:], Layout: layout})
}

func (c Codec) decode(block format.Block) []string {
	b := changelog.NewBatch(changelog.TypesOf(c.Columns))
	rows := format.Rows{Cols: b.Cols}
	c.NewDecoder().Decode(block, &rows)
	b.Weights = rows.Weights
	lines := Lines(b)
	for _, fault := range rows.Faults {
		lines = append(lines, ErrorLine(format.Placed(fault.Err, "record", fault.Column)))
	}
	return lines
}

// Encode returns the message or the stream for some rows, whose values have bars between them.
func (c Codec) Encode(tb testing.TB, rows ...string) ([]byte, error) {
	var cells [][]string
	for _, row := range rows {
		cells = append(cells, strings.Split(row, "|"))
	}
	encoder, run := c.NewEncoder(), format.Run{Cols: Batch(tb, c.Columns, cells...).Cols, To: len(rows)}
	return encoder.Encode(encoder.Begin(nil, run), run)
}

// Contains fails the test unless a line has all the parts.
func Contains(tb testing.TB, line string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(line, part) {
			tb.Fatalf("%q lacks %q", line, part)
		}
	}
}

// Fails fails the test unless there is an error whose [ErrorLine] has all the parts.
func Fails(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("no error; wanted %q", parts)
	}
	Contains(tb, ErrorLine(err), parts...)
}
