package redact

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// minLength is that of the shortest password that is sought. Hiding a shorter one
// would garble ordinary words, and so give it away.
const minLength = 4

// Scrubber hides some known passwords. The zero Scrubber knows none.
type Scrubber struct {
	// hidden has the longest first, since one may hold another.
	hidden []string
}

// Add makes a value known, with the passwords within it and the usual escaped forms of each.
func (s *Scrubber) Add(value string) {
	s.hide(value)
	s.addWithin(value)
}

// AddOption makes known what [Option] hides.
func (s *Scrubber) AddOption(key, value string) {
	if s.addWithin(value); secretKey().MatchString(key) {
		s.hide(value)
	}
}

func (s *Scrubber) addWithin(value string) {
	for _, match := range slices.Concat(urlPassword().FindAllStringSubmatch(value, -1), secretParameter().FindAllStringSubmatch(value, -1)) {
		s.hide(strings.Trim(match[2], `'"`))
	}
}

func (s *Scrubber) hide(password string) {
	quoted := strconv.Quote(password)
	decoded, _ := url.PathUnescape(password)
	for _, form := range []string{password, quoted[1 : len(quoted)-1], url.QueryEscape(password), decoded} {
		if len(password) >= minLength && len(form) >= minLength && !slices.Contains(s.hidden, form) {
			s.hidden = append(s.hidden, form)
		}
	}
	slices.SortFunc(s.hidden, func(a, b string) int { return len(b) - len(a) })
}

// Text returns text without the known passwords.
func (s Scrubber) Text(text string) string {
	for _, password := range s.hidden {
		text = strings.ReplaceAll(text, password, option.Redacted)
	}
	return text
}

// Error returns err itself if it shows no known password, and otherwise a copy that shows none.
func (s Scrubber) Error(err error) error {
	if err == nil || len(s.hidden) == 0 || errors.Is(err, context.Canceled) {
		return err
	}
	e := sqlerr.From(err)
	if all := err.Error() + "\n" + e.Message + "\n" + e.Detail + "\n" + e.Hint; s.Text(all) == all {
		return err
	}
	return &sqlerr.Error{Code: e.Code, Message: s.Text(e.Message), Detail: s.Text(e.Detail), Hint: s.Text(e.Hint), Position: e.Position}
}

// Log returns a logger that writes to log without the known passwords.
func (s Scrubber) Log(log *slog.Logger) *slog.Logger {
	if len(s.hidden) == 0 || log == nil {
		return log
	}
	return slog.New(handler{log.Handler(), s})
}

type handler struct {
	slog.Handler
	scrubber Scrubber
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	clean := slog.NewRecord(r.Time, r.Level, h.scrubber.Text(r.Message), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		clean.AddAttrs(h.attr(a))
		return true
	})
	return h.Handler.Handle(ctx, clean)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		clean[i] = h.attr(a)
	}
	return handler{h.Handler.WithAttrs(clean), h.scrubber}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.scrubber}
}

func (h handler) attr(a slog.Attr) slog.Attr {
	text := a.Value.Resolve().String()
	if clean := h.scrubber.Text(text); clean != text {
		return slog.String(a.Key, clean)
	}
	return a
}
