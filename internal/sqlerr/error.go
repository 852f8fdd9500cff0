// Package sqlerr is the error that a client sees: a SQLSTATE, a message, and
// optionally a detail, a hint and a position in the statement.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Code is a five-character SQLSTATE.
type Code string

// IsViolation reports whether the code is that of a violated constraint.
func (c Code) IsViolation() bool { return strings.HasPrefix(string(c), "23") }

// Error is a failure that can be reported to a client. Its methods return
// copies, so a package-level Error can be shared.
type Error struct {
	Code Code
	// Message is a short lower-case fact that names the object.
	Message string
	Detail  string `json:",omitempty"`
	// Hint is a full sentence that says what to do next.
	Hint string `json:",omitempty"`
	// Position is the 1-based byte offset in the query text, or 0 for none.
	Position int `json:",omitempty"`

	cause error
}

// New formats an error. A %w verb keeps its operand as the cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

// Unsupported refuses a feature by name.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

// From returns the Error in err's chain. Any other error is classed as a
// cancellation or as a fault of the server.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	switch {
	case errors.Is(err, context.Canceled):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to user request", cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to statement timeout", cause: err}
	}
	return &Error{Code: InternalError, Message: err.Error(), cause: err}
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause, if there is one.
func (e *Error) Unwrap() error { return e.cause }

// WithHint adds what to do next.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// WithDetail adds a secondary message.
func (e *Error) WithDetail(format string, args ...any) *Error {
	c := *e
	c.Detail = fmt.Sprintf(format, args...)
	return &c
}

// At places the error at a 1-based byte offset, unless it has a place already.
func (e *Error) At(position int) *Error {
	c := *e
	if c.Position == 0 {
		c.Position = position
	}
	return &c
}

// Notice returns a message that is no error.
func Notice(format string, args ...any) *Error { return New(SuccessfulCompletion, format, args...) }
