package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Backend opens sessions for clients that have logged in.
type Backend interface {
	// Open takes the parameters of the startup message.
	Open(ctx context.Context, parameters map[string]string, client Client) (Session, error)
}

// Client is how a session speaks to its client outside a result. It may be
// called only during a call into the session, but from any goroutine.
type Client interface {
	// Notice sends a notice at once. Severity is NOTICE, WARNING or INFO.
	Notice(severity string, notice *sqlerr.Error)
	// Parameter reports a setting, at the start and when it changes. The
	// connection writes and reads times in the last reported TimeZone.
	Parameter(name, value string)
	// CopyIn starts COPY FROM STDIN and returns the client's bytes. Read them to
	// the end before committing: the client may still call the copy off.
	CopyIn(columns int, binary bool) (io.Reader, error)
	// CopyOut starts COPY TO STDOUT. The copy ends when the statement does.
	CopyOut(columns int, binary bool) (CopyWriter, error)
	// ProcessID is the number that cancel requests name.
	ProcessID() uint32
	// Deallocate drops a statement that the client prepared with a Parse message,
	// as DEALLOCATE does, and reports whether there was one.
	Deallocate(name string) bool
	// DeallocateAll drops every such statement that has a name.
	DeallocateAll()
	// Prepared returns the statements of that kind that have a name.
	Prepared() []Prepared

	// Address is the client's. It and the two that follow may be called at any time.
	Address() net.Addr
	// Cancel does what a cancel request does.
	Cancel()
	// Terminate ends the connection, and tells the client why.
	Terminate(cause error)
}

// CopyWriter sends the output of COPY, a row at a time.
type CopyWriter interface {
	WriteRow(row []byte) error
	Flush() error
}

// TxStatus is the state of a session's transaction, as ReadyForQuery spells it.
type TxStatus byte

// The states.
const (
	TxIdle   TxStatus = 'I'
	TxOpen   TxStatus = 'T'
	TxFailed TxStatus = 'E'
)

// Session runs one connection's statements, one call at a time. A context ends
// on a cancel request, when the client goes away, and at shutdown.
type Session interface {
	// Parse splits text into its statements, of which there may be none.
	Parse(text string) ([]Statement, error)
	// Sync ends a simple query or a run of extended messages, and with it any
	// implicit transaction. Failed says that the client was sent an error in it.
	Sync(ctx context.Context, failed bool) (TxStatus, error)
	// CursorColumns describes a cursor that SQL declared. A Describe message may name one as a portal.
	CursorColumns(name string) ([]changelog.Column, bool)
	Close()
}

// Statement is one parsed statement. It can be run many times.
type Statement interface {
	// Describe resolves the statement against the parameter types that the client
	// gave, where Unknown or a missing one asks for inference. It is not called
	// for a simple query.
	Describe(ctx context.Context, parameters []changelog.Type) (Description, error)
	// Run executes the statement and returns its command tag. Each parameter is a
	// vector of one value, of the described type. Last says that Sync follows at
	// once, so an implicit transaction is committed before Run returns.
	//
	// A portal with a row limit suspends Run inside Results.Write or Flush, and
	// other statements of the session, and Sync, may run before it goes on.
	Run(ctx context.Context, parameters []*changelog.Vector, last bool, results Results) (tag string, err error)
}

// Description is the shape of a statement.
type Description struct {
	Parameters []changelog.Type
	// Columns is nil if the statement returns no rows.
	Columns []changelog.Column
}

// ErrPortalClosed is what [Results] returns to a suspended Run when the client
// wants no more rows. Run should return, but the statement has not failed: its
// writes and its transaction stand.
var ErrPortalClosed = errors.New("the portal was closed")

// LiveResults are [Results] whose client is known to show each row as it comes.
type LiveResults interface {
	Results
	Live()
}

// Results takes the rows of one statement, from one goroutine at a time.
type Results interface {
	// Begin is called once, before any Write, if the statement returns rows.
	Begin(columns []changelog.Column) error
	// Write sends each row of b as many times as its weight.
	Write(b *changelog.Batch) error
	// Flush hands what was written to the client now.
	Flush() error
}

// Prepared is a statement that the client prepared with a Parse message.
type Prepared struct {
	Name, Text string
	At         time.Time
	Description
}
