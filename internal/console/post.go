package console

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog/pgtext"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
)

// maxPostBytes bounds the rows of one request, as they are sent and once they are unpacked.
const maxPostBytes = 16 << 20

var (
	errPostTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "the body is larger than %d MB", maxPostBytes>>20).WithHint("Send the rows in several requests.")
	formatsByType   = map[string]string{
		"application/json": "json", "application/x-ndjson": "json", "application/jsonl": "json", "text/csv": "csv",
	}
)

// post applies the rows or changes of a request to a stored table, by a COPY in a session of the user's. It answers once that has committed.
func (c *Console) post(w http.ResponseWriter, r *http.Request) error {
	return c.withBasicLogin(w, r, func(conn *connection) error {
		rows, err := copyRequest(w, r, conn)
		if err == nil {
			return reply(w, http.StatusOK, map[string]int{"rows": rows})
		}
		var status int
		failure := sqlerr.From(err)
		switch class := failure.Code[:2]; {
		case errors.Is(err, errPostTooLarge):
			status = http.StatusRequestEntityTooLarge
		case failure.Code == sqlerr.UndefinedTable || class == "3F":
			status = http.StatusNotFound
		case failure.Code == sqlerr.UniqueViolation:
			status = http.StatusConflict
		case class == "40" || class == "53":
			status = http.StatusServiceUnavailable
		case failure.Code != sqlerr.InsufficientPrivilege && slices.Contains([]sqlerr.Code{"0A", "22", "23", "42", "54"}, class):
			status = http.StatusBadRequest
		default:
			return err
		}
		shown := messageOf(failure)
		shown.Position = 0 // The client did not write the statement.
		return reply(w, status, event{Error: shown})
	})
}

func copyRequest(w http.ResponseWriter, r *http.Request, conn *connection) (rows int, _ error) {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	statement, format, err := copyStatement(r, kind)
	if err != nil {
		return 0, err
	}
	body, err := readBody(w, r)
	if err != nil {
		return 0, err
	}
	// A body that is one JSON value may be laid out on several lines.
	if strings.HasSuffix(format, "json") && bytes.IndexByte(bytes.TrimSpace(body), '\n') >= 0 && json.Valid(body) {
		body = bytes.ReplaceAll(body, []byte{'\n'}, []byte{' '})
	}
	err = conn.call(r.Context(), func(ctx context.Context) error {
		conn.copyData = bytes.NewReader(body)
		tag, err := conn.run(ctx, statement, &textTable{})
		if err == nil {
			rows, err = strconv.Atoi(strings.TrimPrefix(tag, "COPY "))
		}
		return err
	})
	return rows, err
}

// copyStatement quotes all that it takes from the request.
func copyStatement(r *http.Request, contentType string) (statement, format string, _ error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return "", "", sqlerr.New(sqlerr.ProtocolViolation, "cannot read the query string: %v", err)
	}
	if format = strings.ToLower(cmp.Or(query.Get("format"), formatsByType[contentType])); format == "" {
		return "", "", sqlerr.New(sqlerr.ProtocolViolation, "the format of the rows is not known").
			WithHint("Send the Content-Type application/json or text/csv, or add ?format=json, csv, raw, debezium-json, canal-json or maxwell-json.")
	}
	target, options := keyword.QuoteIdent(r.PathValue("table")), "records "+parser.QuoteLiteral(format)
	if schema := r.PathValue("schema"); schema != "" {
		target = keyword.QuoteIdent(schema) + "." + target
	}
	for _, key := range slices.Sorted(maps.Keys(query)) {
		switch value := query.Get(key); {
		case len(query[key]) > 1:
			return "", "", sqlerr.New(sqlerr.ProtocolViolation, "the parameter %q is given twice", key)
		case key == "columns":
			names := strings.Split(value, ",")
			for i := range names {
				names[i] = keyword.QuoteIdent(names[i])
			}
			target += " (" + strings.Join(names, ", ") + ")"
		case key != "format":
			options += ", " + keyword.QuoteIdent(key) + " " + parser.QuoteLiteral(value)
		}
	}
	statement = "COPY " + target + " FROM STDIN (" + options + ")"
	if err := pgtext.CheckText([]byte(statement)); err != nil {
		return "", "", err
	}
	return statement, format, nil
}

// readBody reads all of it first, so that a slow client holds nothing of the table's.
func readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	if r.ContentLength > maxPostBytes {
		return nil, errPostTooLarge
	}
	var in io.Reader = http.MaxBytesReader(w, r.Body, maxPostBytes)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		in, err = gzip.NewReader(in)
	default:
		return nil, sqlerr.Unsupported("the Content-Encoding %q", encoding).WithHint("Use gzip, or none.")
	}
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(in, maxPostBytes+1))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || len(body) > maxPostBytes {
		return nil, errPostTooLarge
	} else if err != nil {
		return nil, sqlerr.New(sqlerr.ProtocolViolation, "cannot read the request: %v", err)
	}
	return body, nil
}
