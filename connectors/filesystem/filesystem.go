// Package filesystem is the connector for files, which are local or in S3.
//
// As a source, each file is a partition, which is read by offset and never held
// open, so that any number of files cost no descriptors. As a sink, it writes
// hidden files and renames them once the checkpoint that holds them is durable.
//
// Plain local files are read by [reader], and may grow a line at a time. All others
// are read by [wholeReader].
package filesystem

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/connectors/format/parquet"
	"streamsql/internal/option"
	"streamsql/internal/s3"
	"streamsql/internal/sqlerr"
)

const noPartitionCommit = "Files become visible at each checkpoint; there is no step that commits a partition."

var (
	pathOption      = option.New("path", "text", "A file, a folder or a glob to read; a folder to write. It is local, or `s3://bucket/…`.", parsePath).Required()
	formatOption    = option.String("format", "How records are spelled.").Required()
	compression     = option.Enum("compression", "With `auto`, a file named `*.gz` or `*.gzip` is read as gzip, and none is written so.", "auto", "none", "gzip").Default("auto")
	monitorInterval = option.Duration("source.monitor-interval", "Keep looking, this often, for new files and new lines. Without it, reading ends.")
	pathPattern     = option.Pattern("source.path.regex-pattern", "Read only the files whose whole absolute path matches.")
	defaultName     = option.String("partition.default-name", "What stands for NULL in the name of a partition's folder.").Default("__DEFAULT_PARTITION__")
	fileSize        = option.Size("sink.rolling-policy.file-size", "Finish a file once it is this large.").Default("128 MB")
	rollover        = option.Duration("sink.rolling-policy.rollover-interval", "Keep a file open across checkpoints until it is this old.")
	inactivity      = option.Duration("sink.rolling-policy.inactivity-interval", "Keep a file open across checkpoints until it has had no row for this long.")

	// Options are the connector's own options.
	Options = option.Set{
		pathOption, formatOption, compression, monitorInterval, pathPattern, defaultName, fileSize, rollover, inactivity,
		option.NoEffect("sink.rolling-policy.check-interval"), option.NoEffect("sink.parallelism"),
		option.NoEffect("sink.shuffle-by-partition.enable"), option.NoEffect("source.report-statistics"),
		option.NoEffect("auto-compaction"), option.NoEffect("compaction.#"),
		option.Refused("sink.partition-commit.#", noPartitionCommit), option.Refused("partition.time-extractor.#", noPartitionCommit),
	}
)

var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

func parsePath(text string) (string, error) {
	bucket, key, inS3 := s3.Split(text)
	switch {
	case text == "" || strings.ContainsRune(text, 0):
		return "", errors.New("expected a path")
	case strings.HasPrefix(text, "file:/"):
		return filepath.Clean(strings.TrimPrefix(text, "file:")), nil
	case inS3:
		return "s3://" + bucket + "/" + key, nil
	case scheme.MatchString(text):
		return "", errors.New("only local files and s3:// URLs are supported")
	}
	return filepath.Clean(text), nil
}

// Connector reads and writes files in any of its formats.
type Connector struct {
	Formats format.Registry
}

// table is a table whose options have been checked.
type table struct {
	connectors.Table
	// path is as the user wrote it.
	path string
	// bucket is nil for local files. Key is then empty, and otherwise the path within it.
	bucket *s3.Bucket
	key    string
	// One of codec and columnar is set.
	codec    format.Codec
	columnar *parquet.Codec
	traits   format.Traits
	// carried are the positions in Columns of those that records carry: all but PartitionedBy.
	carried []int
	notices []string
}

// checkOptions returns the table's format, which is nil for Parquet.
func (c Connector) checkOptions(values option.Values) (f format.Format, notices []string, err error) {
	all := slices.Concat(Options, s3.Options)
	if formatOption.IsSet(values) {
		formats := format.Registry{parquet.Name: nil}
		maps.Copy(formats, c.Formats)
		if f, err = formats.Find(formatOption.Get(values)); err != nil {
			return nil, nil, err
		}
	} else {
		for _, f := range c.Formats {
			all = append(all, f.Options()...)
		}
	}
	if f != nil {
		all = append(all, f.Options()...)
	} else {
		all = append(all, parquet.Options...)
	}
	notices, err = all.Check(values)
	return f, notices, err
}

func (c Connector) check(t connectors.Table) (*table, error) {
	f, notices, err := c.checkOptions(t.Options)
	if err != nil {
		return nil, err
	}
	if monitorInterval.IsSet(t.Options) && monitorInterval.Get(t.Options) == 0 {
		return nil, monitorInterval.Invalid("it must be more than 0")
	}
	if name := defaultName.Get(t.Options); name == "" || escapeName(name) != name {
		return nil, defaultName.Invalid("it cannot be part of a folder's name")
	}
	if err := checkMetadata(t.Metadata); err != nil {
		return nil, err
	}

	t.Zone = cmp.Or(t.Zone, time.UTC)
	checked := &table{Table: t, path: pathOption.Get(t.Options), notices: notices}
	for i, column := range t.Columns {
		if !slices.Contains(t.PartitionedBy, i) {
			checked.carried = append(checked.carried, i)
		} else if len(column.Type.Fields) > 0 {
			return nil, sqlerr.Unsupported("partitioning by column %q of type %s", column.Name, column.Type)
		}
	}
	schema := t.SchemaOf(checked.carried)
	if len(schema.Columns) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "table %q has no column for its files to hold", t.Name)
	}
	if f == nil {
		if compression.Get(t.Options) == "gzip" {
			return nil, compression.Invalid("a Parquet file is compressed within").WithHint("Set 'parquet.compression'.")
		}
		checked.columnar = &parquet.Codec{Schema: schema}
		checked.traits = checked.columnar.Traits()
	} else if checked.codec, err = f.Codec(schema); err != nil {
		return nil, err
	} else {
		checked.traits = checked.codec.Traits()
	}
	if err := checked.openBucket(); err != nil {
		return nil, err
	}
	for _, o := range []*option.Option[time.Duration]{rollover, inactivity} {
		if o.IsSet(t.Options) && !checked.continuesFiles() {
			checked.notices = append(checked.notices, "option \""+o.Key()+"\" has no effect: Parquet files, and files in S3, are finished at each checkpoint")
		}
	}
	return checked, nil
}

// continuesFiles reports whether a file can stay open across a checkpoint, which needs it to be cut back after a crash.
func (t *table) continuesFiles() bool { return t.columnar == nil && t.bucket == nil }

// Describe checks the table's options and columns.
func (c Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	checked, err := c.check(t)
	if err != nil {
		return connectors.Traits{}, err
	}
	records := checked.traits
	return connectors.Traits{
		Readable: true, Bounded: !monitorInterval.IsSet(t.Options), HasNow: true, Updating: records.Updating,
		SkipsBadRecords: records.SkipsBadRecords, Writes: records.Writes, Notices: checked.notices, Filters: checked.columnar != nil,
	}, nil
}

// resolve returns the absolute form of a path that starts at the table's folder.
func (t *table) resolve(path string) string {
	if t.bucket != nil || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.Dir, path)
}

// fileError says that something could not be done to a file or folder.
func fileError(action, name string, err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	case errors.Is(err, syscall.ENOSPC):
		code = sqlerr.DiskFull
	}
	return sqlerr.New(code, "could not %s %q: %w", action, name, err)
}
