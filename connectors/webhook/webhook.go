// Package webhook is the connector 'http': a sink that sends rows in requests.
//
// A writer makes the bodies and hands them to the checkpoint as its receipt. They are sent in
// order once that is stored, so a request that is repeated has the same body and the same key.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/connectors/internal/direct"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	urlOption    = option.New("url", "URL", "Where requests go.", parseURL).Required()
	formatOption = option.String("format", "How a row is spelled.").Required()
	method       = option.Enum("insert-method", "The method of a request.", http.MethodPost, http.MethodPut).Default(http.MethodPost)
	header       = option.String("http.sink.header.#", "A header of each request.").Secret()
	mode         = option.Enum("http.sink.writer.request.mode", "Whether a body has many records, or one.", "batch", "single").Default("batch")
	batchSize    = option.Int("http.sink.request.batch.size", "The most rows in a body.", 1, 1<<20).Default("500")
	timeout      = option.Duration("http.sink.request.timeout", "How long a request may take.").Default("30 s")
	passed       = option.New("http.sink.error.code.exclude", "text", "Statuses that count as success, as in `404,409` or `4XX`. The rows of such a request are dropped.", parseStatuses)

	// Options are the connector's own options.
	Options = option.Set{urlOption, formatOption, method, header, mode, batchSize, timeout, passed, option.NoEffect("sink.parallelism")}

	statusList = regexp.MustCompile(`^([3-5](\d\d|XX))(,[3-5](\d\d|XX))*$`)
	headerName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
)

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("expected an http:// or https:// URL")
	}
	return u, nil
}

func parseStatuses(text string) (*regexp.Regexp, error) {
	if text = strings.ToUpper(strings.ReplaceAll(text, " ", "")); !statusList.MatchString(text) {
		return nil, errors.New("expected statuses from 300 up, such as 404,409 or 4XX")
	}
	return regexp.Compile(strings.NewReplacer(",", "|", "X", ".").Replace(text))
}

// Connector sends rows in any of its formats.
type Connector struct {
	direct.WriteOnly
	Formats format.Registry
}

// table is a table whose options have been checked.
type table struct {
	connectors.Table
	codec   format.Codec
	url     *url.URL
	headers http.Header
	notices []string
}

var contentTypes = map[string]string{"json": "application/json", "csv": "text/csv; charset=utf-8"}

func (c Connector) check(t connectors.Table) (*table, error) {
	codec, notices, err := c.Formats.Codec(formatOption.Get(t.Options), Options, t.Schema())
	if err = cmp.Or(err, direct.NoMetadata(t)); err != nil {
		return nil, err
	}
	if timeout.Get(t.Options) == 0 {
		return nil, timeout.Invalid("it must be more than 0")
	}
	headers := http.Header{"Content-Type": {cmp.Or(contentTypes[codec.Traits().Extension], "text/plain")}, "User-Agent": {"streamsqld"}}
	for key, name := range (option.Set{header}).Parts(t.Options) {
		if !headerName.MatchString(name) || strings.ContainsFunc(t.Options[key], func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }) {
			return nil, header.For(name).Invalid("it is not a valid header")
		}
		if slices.Contains([]string{"host", "content-length", "transfer-encoding", "idempotency-key"}, strings.ToLower(name)) {
			return nil, header.For(name).Invalid("the connector sets that header itself")
		}
		headers.Set(name, t.Options[key])
	}
	return &table{t, codec, urlOption.Get(t.Options), headers, notices}, nil
}

// Describe checks the table's options and columns.
func (c Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	checked, err := c.check(t)
	if err != nil {
		return connectors.Traits{}, err
	}
	return connectors.Traits{Writes: checked.codec.Traits().Writes, Notices: checked.notices}, nil
}

// Check connects, and sends nothing: any request might have an effect. Behind a proxy it does not try.
func (c Connector) Check(ctx context.Context, t connectors.Table) error {
	checked, err := c.check(t)
	if err != nil {
		return err
	}
	u := checked.url
	if proxy, err := http.ProxyFromEnvironment(&http.Request{URL: u}); proxy != nil || err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
	if err != nil {
		return sqlerr.New(sqlerr.ConnectionFailure, "could not connect to %s: %w", u.Host, err)
	}
	return conn.Close()
}
