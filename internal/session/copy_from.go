package session

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/csv"
	"streamsql/connectors/format/json"
	"streamsql/connectors/format/pgcopy"
	"streamsql/connectors/format/raw"
	"streamsql/internal/option"
	"streamsql/internal/session/dml"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

func (c *compiler) copyFrom(tree *ast.Copy) (*compiled, error) {
	bound, err := c.binder.Load(tree, carriesChanges(tree))
	if err != nil {
		return nil, err
	}
	reader, err := c.copyReader(tree, bound.Fields)
	if err != nil {
		return nil, err
	}
	return &compiled{run: func(ctx context.Context, _ call) (string, error) {
		rows, err := c.load(ctx, bound, tree.File, reader)
		return counted("COPY", rows), fileError(err)
	}}, nil
}

// load adds the rows of a file to a table, or with no file those that the client sends.
func (c *compiler) load(ctx context.Context, bound *bind.Load, path *ast.Literal, reader copyReader) (rows int64, _ error) {
	if err := c.lockToWrite(ctx, bound.Table); err != nil {
		return 0, err
	}
	tx, err := c.tx.writing("COPY FROM", &bound.Write, c.binder.Catalog)
	if err != nil {
		return 0, err
	}
	env := c.env(nil)
	env.Session = c.system(ctx)
	loader, err := dml.NewLoader(bound, &env, &c.tx.constraints)
	if err != nil {
		return 0, err
	}
	var in io.Reader
	if path != nil {
		file, err := os.Open(path.Value)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		in = file
	} else if in, err = c.client.CopyIn(len(bound.Fields), reader.binary); err != nil {
		return 0, err
	}
	rows, err = loader.Load(ctx, tx, reader.open(in))
	if err == nil {
		_, err = io.Copy(io.Discard, in) // The client can still call the copy off.
	}
	if err == nil {
		err = c.checkConstraints(ctx)
	}
	return rows, err
}

var (
	recordsOption = option.String("records", "Read the data in a connector's format, and not in one of PostgreSQL's.")
	// recordFormats have no option that names a file or a service, so anyone may use them.
	recordFormats = format.Registry{
		"csv": csv.Format, "json": json.Plain, "raw": raw.Format, "debezium-json": json.Debezium, "canal-json": json.Canal, "maxwell-json": json.Maxwell,
	}
)

// carriesChanges reports whether the records of a COPY FROM may replace and remove rows.
func carriesChanges(tree *ast.Copy) bool {
	return slices.ContainsFunc(tree.Options, func(o ast.Option) bool {
		f := recordFormats[strings.ToLower(o.Value)]
		return o.Key == recordsOption.Key() && (f == json.Debezium || f == json.Canal || f == json.Maxwell)
	})
}

// copyReader is how the data of a COPY FROM is read.
type copyReader struct {
	binary bool
	// open returns a function that fills an empty batch, or returns io.EOF.
	open func(io.Reader) func(*changelog.Batch) error
}

func (c *compiler) copyReader(tree *ast.Copy, columns []changelog.Column) (copyReader, error) {
	if slices.ContainsFunc(tree.Options, func(o ast.Option) bool { return o.Key == recordsOption.Key() }) {
		return c.recordReader(tree.Options, columns)
	}
	options, err := c.copyOptions(tree, columns)
	return copyReader{options.binary, func(in io.Reader) func(*changelog.Batch) error {
		if options.binary {
			return pgcopy.NewBinaryReader(in, columns, options.Zone).Read
		}
		return pgcopy.NewReader(in, columns, options.Options).Read
	}}, err
}

func (c *compiler) recordReader(options []ast.Option, columns []changelog.Column) (copyReader, error) {
	values := option.Values{}
	for _, o := range options {
		if _, seen := values[o.Key]; seen {
			return copyReader{}, errRedundantOption(o)
		}
		values[o.Key] = o.Value
	}
	schema := format.Schema{Columns: columns, Keyed: true, Options: values, Zone: c.settings.Zone}
	codec, notices, err := recordFormats.Codec(recordsOption.Get(values), option.Set{recordsOption}, schema)
	if err != nil {
		return copyReader{}, err
	} else if codec.Traits().SkipsBadRecords {
		return copyReader{}, sqlerr.Unsupported("ignore-parse-errors in COPY").WithHint("All the rows are added, or none.")
	}
	client := c.client
	return copyReader{open: func(in io.Reader) func(*changelog.Batch) error {
		for _, notice := range notices {
			client.Notice("NOTICE", sqlerr.Notice("%s", notice))
		}
		stream, decoder := format.NewStream(codec, in), codec.NewDecoder()
		var rows format.Rows
		return func(b *changelog.Batch) error {
			piece, err := stream.Next()
			if err != nil {
				return err
			}
			rows = format.Rows{Cols: b.Cols, Weights: b.Weights, Records: rows.Records[:0]}
			decoder.Decode(piece.Block, &rows)
			if b.Weights = rows.Weights; len(rows.Faults) > 0 {
				return format.Placed(rows.Faults[0].Err, piece.Places()(rows.Faults[0].Record), rows.Faults[0].Column)
			}
			return nil
		}
	}}, nil
}
