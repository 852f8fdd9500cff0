// Package redis is the connector for Redis and Valkey: an upsert sink, and lookups by key.
//
// A writer keeps the last change of each key, as commands, and hands them to the checkpoint as
// its receipt. They run once that is stored. Running them again changes nothing, so no value
// goes back in time.
package redis

import (
	"cmp"
	"context"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/connectors/internal/direct"
	"streamsql/connectors/internal/keystore"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	host         = option.String("host", "The server's host.").Required()
	port         = option.Int("port", "Its port.", 1, 65535).Default("6379")
	username     = option.String("username", "The user to log in as.").Default("default")
	password     = option.String("password", "That user's password.").Secret()
	database     = option.Int("database", "The number of the database.", 0, 1<<31-1).Default("0")
	useTLS       = option.Bool("ssl", "Connect with TLS, and verify the server.").Default("false")
	authorities  = option.String("ssl.truststore.location", "A PEM file of the authorities to trust, in place of the system's.")
	identity     = option.String("ssl.keystore.location", "A PEM file with the client's certificate and key.")
	timeout      = option.Duration("timeout", "How long the server has to answer.").Default("30 s")
	keyPrefix    = option.String("key-prefix", "What begins each key.")
	formatOption = option.String("format", "Keep a row as a string in this format, and not as a hash.")
	include      = option.Enum("value.fields-include", "Whether the value also holds the columns of the key.", "ALL", "EXCEPT_KEY").Default("ALL")
	ttl          = option.Duration("ttl", "A key expires this long after it was last written.")

	// Options are the connector's own options.
	Options = option.Set{
		host, port, username, password, database, useTLS, authorities, identity, timeout, keyPrefix, formatOption, include, ttl,
		option.Enum("redis-mode", "Clusters and sentinels are not supported.", "single").Default("single"), option.NoEffect("sink.parallelism"),
	}
)

// Connector keeps rows as hashes, or as strings in any of its formats.
type Connector struct {
	Formats format.Registry
}

// table is a table whose options have been checked.
type table struct {
	connectors.Table
	// held are the positions in Columns of those that a value holds.
	held []int
	// codec is nil if values are hashes.
	codec   format.Codec
	notices []string
}

func (c Connector) check(t connectors.Table) (_ *table, err error) {
	checked := &table{Table: t}
	schema := t.Schema()
	schema.Columns, schema.NotNull, schema.Messages, checked.Zone = nil, nil, true, schema.Zone
	if len(t.PrimaryKey) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "table %q needs a primary key, which makes its keys in Redis", t.Name)
	}
	own, _ := Options.Split(t.Options)
	if _, err := Options.Check(own); err != nil {
		return nil, err
	}
	for i, column := range t.Columns {
		isKey := slices.Contains(t.PrimaryKey, i)
		if isKey && !column.Type.Canonical() {
			return nil, sqlerr.Unsupported("a key in Redis of type %s", column.Type).WithHint("Equal values of it can be spelled differently. Cast column %q to text.", column.Name)
		}
		if !isKey || include.Get(t.Options) == "ALL" {
			checked.held, schema.Columns = append(checked.held, i), append(schema.Columns, column)
		}
	}
	if len(checked.held) == 0 {
		return nil, include.Invalid("it leaves no column for the value")
	}
	if formatOption.IsSet(t.Options) {
		checked.codec, checked.notices, err = c.Formats.Codec(formatOption.Get(t.Options), Options, schema)
	} else {
		checked.notices, err = Options.Check(t.Options)
	}
	if err = cmp.Or(err, direct.NoMetadata(t)); err != nil {
		return nil, err
	}
	return checked, checked.checkOptions()
}

func (t *table) checkOptions() error {
	_, needsService := t.codec.(format.Remote)
	switch {
	case t.codec != nil && (t.codec.Traits().Updating || t.codec.Traits().SkipsBadRecords || needsService):
		return formatOption.Invalid("a value in Redis is one row, which is read without a registry and never passed over")
	case ttl.IsSet(t.Options) && ttl.Get(t.Options) < time.Millisecond:
		return ttl.Invalid("it must be at least 1 ms")
	case timeout.Get(t.Options) == 0:
		return timeout.Invalid("it must be more than 0")
	case !useTLS.Get(t.Options) && (authorities.IsSet(t.Options) || identity.IsSet(t.Options)):
		return useTLS.Invalid("it must be true for a trust store or key store to be used").WithHint(keystore.PEMOnly)
	case username.IsSet(t.Options) && !password.IsSet(t.Options):
		return username.Invalid("it needs a 'password'")
	}
	return nil
}

// Describe checks the table's options and columns.
func (c Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	checked, err := c.check(t)
	if err != nil {
		return connectors.Traits{}, err
	}
	return connectors.Traits{Searches: connectors.ByKey, Writes: []changelog.Mode{changelog.Upsert, changelog.Append}, Notices: checked.notices}, nil
}

// Check logs in.
func (c Connector) Check(ctx context.Context, t connectors.Table) error {
	checked, err := c.check(t)
	if err != nil {
		return err
	}
	server := client{table: checked}
	defer server.Close()
	return server.run(ctx, func(server *goredis.Client) error { return server.Ping(ctx).Err() })
}

// Source refuses.
func (Connector) Source(_ context.Context, t connectors.Table, _ connectors.Scan) (connectors.Source, error) {
	return nil, sqlerr.New(sqlerr.WrongObjectType, "the rows of table %q can only be looked up by key", t.Name)
}

// speller makes the keys of rows, and the values of a hash's fields.
type speller struct {
	prefix  string
	formats []pgtext.FormatFunc
	key     []byte
}

func (t *table) newSpeller() speller {
	s := speller{prefix: keyPrefix.Get(t.Options)}
	for _, column := range t.Columns {
		spell := pgtext.Formatter(column.Type, time.UTC)
		if kind := column.Type.Kind; kind.IsText() || kind == changelog.Bytea {
			spell = func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
		} else if kind.IsInteger() {
			spell = pgtext.Formatter(changelog.Int8.Type(), time.UTC)
		}
		s.formats = append(s.formats, spell)
	}
	return s
}

// keyOf returns the key of row i of cols, which are the columns at positions. It lasts until the next call.
// Several values are joined by colons, with a backslash before each colon and backslash of their own.
func (s *speller) keyOf(cols []*changelog.Vector, positions []int, i int) []byte {
	s.key = append(s.key[:0], s.prefix...)
	for n, v := range cols {
		if n > 0 {
			s.key = append(s.key, ':')
		}
		start := len(s.key)
		if s.key = s.formats[positions[n]](s.key, v, i); len(cols) == 1 {
			break
		}
		end := len(s.key)
		for _, c := range s.key[start:end] {
			if c == ':' || c == '\\' {
				s.key = append(s.key, '\\')
			}
			s.key = append(s.key, c)
		}
		s.key = slices.Delete(s.key, start, end)
	}
	return s.key
}
