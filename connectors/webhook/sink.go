package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

const (
	// maxAnswerBytes of an answer are read, so that its connection can be used again, and shownAnswer of them are shown.
	maxAnswerBytes = 64 << 10
	shownAnswer    = 200
	maxRetryAfter  = 5 * time.Minute
)

// A receipt is the checkpoint's sequence as a word, and then each body as a span.
type sink struct {
	*table
	incarnation string
	client      http.Client
	// sent is how many requests of the checkpoint sequence have succeeded.
	sequence int64
	sent     int
	// notBefore is when the other side has asked to be tried again.
	notBefore time.Time
}

// Sink opens the table for writing.
func (c Connector) Sink(_ context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	return &sink{table: checked, incarnation: output.Incarnation, client: http.Client{
		Timeout: timeout.Get(t.Options),
		// A redirect would take the headers elsewhere, or lose the body.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Serial keeps rows in order.
func (s *sink) Serial() bool { return true }

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error { return s.Commit(ctx, receipts) }

// Commit goes on from the first request that has not succeeded.
func (s *sink) Commit(ctx context.Context, receipts [][]byte) error {
	number := 0
	for _, receipt := range receipts {
		if len(receipt) == 0 {
			continue
		}
		sequence, bodies := changelog.ReadWord(receipt)
		if sequence != s.sequence {
			s.sequence, s.sent = sequence, 0
		}
		for ; len(bodies) > 0; number++ {
			var body []byte
			if body, bodies = changelog.ReadSpan(bodies); number < s.sent {
				continue
			}
			if err := s.send(ctx, body, fmt.Sprintf(`"%s-%d-%d"`, s.incarnation, sequence, number)); err != nil {
				return err
			}
			s.sent++
		}
	}
	return nil
}

// send makes one request. Its errors name only the host, since the path of a webhook is often its password.
func (s *sink) send(ctx context.Context, body []byte, key string) error {
	if wait := time.Until(s.notBefore); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	request, err := http.NewRequestWithContext(ctx, method.Get(s.Options), s.url.String(), bytes.NewReader(body))
	if err != nil {
		return urlOption.Invalid("no request can be made of it")
	}
	request.Header = s.headers.Clone()
	request.Header.Set("Idempotency-Key", key)
	response, err := s.client.Do(request)
	if withURL, failed := errors.AsType[*url.Error](err); failed {
		err = withURL.Err
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return sqlerr.New(sqlerr.ConnectionFailure, "could not send to %s: %w", s.url.Host, err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // The status alone decides.
	return s.judge(response, answer)
}

func (s *sink) judge(response *http.Response, answer []byte) error {
	status := response.StatusCode
	if status/100 == 2 {
		return nil
	}
	if statuses := passed.Get(s.Options); statuses != nil && statuses.MatchString(strconv.Itoa(status)) {
		s.Log.Warn("dropped the rows of a request", "table", s.Name, "status", status)
		return nil
	}
	failure := sqlerr.New(sqlerr.ConnectionFailure, "%s answered %d %s: %q", s.url.Host, status, http.StatusText(status),
		strings.TrimSpace(string(answer[:min(len(answer), shownAnswer)])))
	if status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests {
		failure.Code = sqlerr.IOError
		return failure.WithHint("Correct the table or the receiver and resume the job, or list the status in '%s' to drop such rows.", passed.Key())
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		s.notBefore = time.Now().Add(min(time.Duration(seconds)*time.Second, maxRetryAfter))
	}
	return failure
}

func (s *sink) Close() error { return nil }
