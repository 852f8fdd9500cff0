package pgcatalog

import (
	"strings"
	"sync"

	"streamsql/changelog"
	"streamsql/internal/catalog"
)

// function declares one overload of a function that reads the session.
type function struct {
	// names are separated by ", ". params are names of types, separated by spaces.
	names, params, result string
	// defaults are literals for the last parameters.
	defaults             []string
	takesNulls, volatile bool
	// compute returns the result's text form, or the error expr.ErrNull for NULL.
	compute func(s *Session, a arguments) (string, error)
}

// arguments are those of one call, in their text forms. A NULL is empty.
type arguments struct {
	vectors []*changelog.Vector
	row     int
}

func (a arguments) count() int           { return len(a.vectors) }
func (a arguments) isNull(i int) bool    { return a.vectors[i].IsNull(a.row) }
func (a arguments) isText(i int) bool    { return a.vectors[i].Type.Kind.IsText() }
func (a arguments) int(i int) int64      { return a.vectors[i].Words[a.row] }
func (a arguments) oid(i int) catalog.ID { return catalog.ID(a.int(i)) }
func (a arguments) bool(i int) bool      { return a.vectors[i].IsTrue(a.row) }
func (a arguments) text(i int) string    { return strings.Clone(a.vectors[i].Text(a.row)) }

var (
	functionsOnce sync.Once
	theFunctions  []function
)

func functions() []function {
	functionsOnce.Do(func() {})
	return theFunctions
}

// IsSession implements expr.Session.
func (*Session) IsSession() {}
