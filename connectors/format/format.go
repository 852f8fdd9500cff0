// Package format is the contract between connectors, which move bytes, and the
// formats in the packages below it, which turn bytes into rows and back.
//
// A [Format] checks its options against a table and gives a [Codec]. Records
// reach a [Decoder] in a [Block]: either a piece of a stream such as a file, cut
// where the stream's [Layout] says, or messages that the connector has framed.
package format

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// MaxRecordBytes is the size of the largest record that is read or written.
const MaxRecordBytes = 64 << 20

// Format is one way to spell rows.
type Format interface {
	// Options declares the format's options. Each key begins with the format's name.
	Options() option.Set
	// Codec fits the format to a table whose options have been checked.
	Codec(s Schema) (Codec, error)
}

// IgnoreParseErrors declares that option for the format of a name.
func IgnoreParseErrors(name string) *option.Option[bool] {
	return option.Bool(name+".ignore-parse-errors", "Pass over a record that cannot be read, and keep it in `streamsql.bad_rows`.").Default("false")
}

// Schema is what a format needs to know of a table.
type Schema struct {
	// Columns are those that records carry.
	Columns []changelog.Column
	// NotNull are the positions in Columns of those that are declared so.
	NotNull []int
	// Keyed says that the table has a primary key, so that a change may lack its old row.
	Keyed   bool
	Options option.Values
	// Zone is the zone of a TIMESTAMPTZ that is written without one.
	Zone *time.Location
	// Messages says that the connector frames records itself. Otherwise they are a stream.
	Messages bool
	// Subject names the records in a schema registry, if the connector has a name for them.
	Subject string
	// Dir is where a relative path starts.
	Dir string
}

// Traits is what a format can do for a table.
type Traits struct {
	// Updating says that records may retract rows.
	Updating        bool
	SkipsBadRecords bool
	// Writes lists the modes that records can carry, richest first.
	Writes []changelog.Mode
	// Extension ends the name of a file, without the dot.
	Extension string
}

// Codec is a format fitted to one table. It may be used by several goroutines;
// each Decoder and Encoder by one at a time.
type Codec interface {
	Traits() Traits
	// Begin reads what precedes the records of a stream, such as a header, and returns
	// where they start. The layout is nil if more than head is needed to tell; that
	// is never so if head is the whole stream.
	Begin(head []byte, whole bool) (layout Layout, start int, err *sqlerr.Error)
	NewDecoder() Decoder
	NewEncoder() Encoder
}

// Remote is implemented by a Codec that depends on a service, such as a schema registry.
type Remote interface {
	// Reach checks that the service answers, and lets us in.
	Reach(ctx context.Context) error
	// Register must be called before anything is encoded.
	Register(ctx context.Context) error
}

// Layout is how the records of one stream are arranged. It never changes.
type Layout interface {
	// Whole returns the length of the complete records that data begins with.
	Whole(data []byte) int
}

// Decoder turns records into rows.
type Decoder interface {
	// Decode fills out, which is empty. Its vectors may share the block's buffer.
	Decode(block Block, out *Rows)
}

// Encoder turns rows into records.
type Encoder interface {
	// Encode appends the records for a run of rows. In a stream they are framed as its Layout expects.
	Encode(dst []byte, run Run) ([]byte, error)
	// Begin appends what must precede the records of a stream that starts with run.
	Begin(dst []byte, run Run) []byte
}

// Run is the rows From up to To of some vectors.
type Run struct {
	// Cols has a vector for each of the schema's columns.
	Cols []*changelog.Vector
	// Ops has an entry for each row of the vectors, or is nil if all are inserts.
	Ops      []changelog.Op
	From, To int
}

// Registry is the formats that a connector offers, by name.
type Registry map[string]Format

// Find returns the format of that name.
func (r Registry) Find(name string) (Format, error) {
	if f, ok := r[strings.ToLower(name)]; ok {
		return f, nil
	}
	names := slices.Sorted(maps.Keys(r))
	err := sqlerr.Unsupported("format %q", name)
	if nearest, near := option.Nearest(name, names); near {
		return nil, err.WithHint("Did you mean '%s'?", nearest)
	}
	return nil, err.WithHint("The formats are '%s'.", strings.Join(names, "', '"))
}

// Codec checks the options of a table that has its own and those of the named format, and fits that format to it.
// If the name is empty, it only reports what is wrong with the options.
func (r Registry) Codec(name string, own option.Set, s Schema) (codec Codec, notices []string, err error) {
	all := slices.Clone(own)
	if name == "" {
		for _, f := range r {
			all = append(all, f.Options()...)
		}
		if _, err = all.Check(s.Options); err == nil {
			err = sqlerr.New(sqlerr.InvalidParameterValue, "no format is named")
		}
		return nil, nil, err
	}
	f, err := r.Find(name)
	if err != nil {
		return nil, nil, err
	}
	if notices, err = append(all, f.Options()...).Check(s.Options); err != nil {
		return nil, nil, err
	}
	codec, err = f.Codec(s)
	return codec, notices, err
}

// Path returns the absolute form of a path that starts at the table's folder.
func (s Schema) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}
