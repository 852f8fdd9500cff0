// Package guard turns a panic into an error, so that it fails one query or job and not the server.
package guard

import (
	"log/slog"
	"runtime/debug"

	"streamsql/internal/sqlerr"
)

// Abort is a panic that is no bug: it carries an error out of code that cannot return one.
type Abort struct{ Err error }

// Run calls f, and returns its error or its panic.
func Run(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Abort:
			err = cause.Err
		default:
			slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = sqlerr.New(sqlerr.InternalError, "internal error: %v", cause).WithHint("This is a fault in the server. Its log has the details.")
		}
	}()
	return f()
}

// Attempt returns the result of work, or the error with which it aborts. Any other panic goes on.
func Attempt[T any](work func() T) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Abort:
			err = cause.Err
		default:
			panic(cause)
		}
	}()
	return work(), nil
}
