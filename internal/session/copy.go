package session

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"

	"streamsql/changelog"
	"streamsql/connectors/format/pgcopy"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
)

func (c *compiler) copy(tree *ast.Copy) (*compiled, error) {
	if tree.File != nil {
		if err := c.rights().OnlySuperuser("COPY to or from a file"); err != nil {
			return nil, sqlerr.From(err).WithHint(`Anyone can COPY with STDIN or STDOUT, as psql's \copy does.`)
		}
	}
	if tree.From {
		return c.copyFrom(tree)
	}
	rows, err := c.copySource(tree)
	if err != nil {
		return nil, err
	}
	if rows.Columns == nil {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	options, err := c.copyOptions(tree, rows.Columns)
	if err != nil {
		return nil, err
	}
	s := c.session
	return &compiled{Description: pgwire.Description{Parameters: rows.Parameters}, run: func(ctx context.Context, c call) (string, error) {
		out := &copyOut{ctx: ctx, client: s.client, options: options}
		if tree.File == nil {
			return out.run(rows, c)
		}
		file, err := os.Create(tree.File.Value)
		if err != nil {
			return "", fileError(err)
		}
		out.writer = copyFile{bufio.NewWriter(file)}
		tag, err := out.run(rows, c)
		if err == nil {
			err = fileError(out.Flush())
		}
		return tag, errors.Join(err, fileError(file.Close()))
	}}, nil
}

func (c *compiler) copySource(tree *ast.Copy) (*compiled, error) {
	if tree.Statement != nil {
		return c.compile(tree.Statement)
	}
	bound, err := c.binder.Unload(tree)
	if err != nil {
		return nil, err
	}
	return c.boundQuery(bound), nil
}

// fileError gives a failure of one of the server's files its SQLSTATE.
func fileError(err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err
	}
	code := sqlerr.IOError
	if errors.Is(err, fs.ErrNotExist) {
		code = sqlerr.UndefinedFile
	} else if errors.Is(err, fs.ErrPermission) {
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "could not %s file %q: %v", failure.Op, failure.Path, failure.Err).
		WithHint(`COPY names a file of the server's. For one of the client's, use psql's \copy.`)
}

// copyOut takes a statement's results, and writes them as the data of COPY TO.
type copyOut struct {
	ctx     context.Context
	client  pgwire.Client
	options copyOptions
	// writer is nil until the copy to the client begins.
	writer  pgwire.CopyWriter
	encoder interface {
		AppendHeader(dst []byte) []byte
		AppendRow(dst []byte, cols []*changelog.Vector, i int) []byte
	}
	line []byte
	rows int64
}

func (o *copyOut) run(rows *compiled, c call) (string, error) {
	c.results = o
	_, err := rows.run(o.ctx, c)
	if err == nil && o.options.binary {
		err = o.writer.WriteRow(append(o.line, pgcopy.BinaryTrailer...))
	}
	return counted("COPY", o.rows), fileError(err)
}

func (o *copyOut) Begin(columns []changelog.Column) (err error) {
	if o.writer == nil {
		if o.writer, err = o.client.CopyOut(len(columns), o.options.binary); err != nil {
			return err
		}
	}
	if o.options.binary {
		// As in PostgreSQL, the header goes out with the first row.
		o.encoder = pgcopy.NewBinaryEncoder(columns, o.options.Zone)
		o.line = o.encoder.AppendHeader(nil)
		return nil
	}
	o.encoder = pgcopy.NewEncoder(columns, o.options.Options)
	if header := o.encoder.AppendHeader(nil); len(header) > 0 {
		return o.writer.WriteRow(header)
	}
	return nil
}

func (o *copyOut) Write(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		for range weight {
			line := o.encoder.AppendRow(o.line, b.Cols, i)
			if err := o.writer.WriteRow(line); err != nil {
				return err
			}
			o.line = line[:0]
			if o.rows++; o.rows%changelog.BatchRows == 0 && o.ctx.Err() != nil {
				return o.ctx.Err()
			}
		}
	}
	return nil
}

func (o *copyOut) Flush() error { return o.writer.Flush() }

type copyFile struct{ *bufio.Writer }

func (f copyFile) WriteRow(row []byte) error {
	_, err := f.Write(row)
	return err
}
