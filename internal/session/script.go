package session

import (
	"context"
	"io"
	"log/slog"
	"net"

	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

// RunScript runs statements as psql would from a file, each in its own transaction
// unless the script says BEGIN. It stops at the first error, which has a position.
// The end of lifetime is taken for a shutdown, which leaves a job to go on at the next start.
func (b *Backend) RunScript(lifetime context.Context, script string) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(lifetime))
	defer cancel(nil)
	defer context.AfterFunc(lifetime, func() { cancel(sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")) })()

	s, err := b.open(nil, scriptClient{b.log})
	if err != nil {
		return err
	}
	defer s.Close()
	statements, err := s.parse(script)
	if err != nil {
		return err
	}
	for _, p := range statements {
		if _, err := (&statement{session: s, parsed: p}).Run(ctx, nil, true, &rowCounter{}); err != nil {
			return sqlerr.From(err).At(p.tree.Position())
		}
	}
	if s.tx != nil {
		return sqlerr.New(sqlerr.ActiveTransaction, "the script ends inside a transaction").WithHint("End it with COMMIT.")
	}
	return nil
}

// scriptClient stands in for the client of a script. Its notices go to the log.
type scriptClient struct{ log *slog.Logger }

var errNoClient = sqlerr.Unsupported("COPY with STDIN or STDOUT in a script").WithHint("Name a file instead.")

func (c scriptClient) Notice(_ string, notice *sqlerr.Error) {
	c.log.Info("script", "notice", notice.Message)
}

func (scriptClient) Parameter(_, _ string)                        {}
func (scriptClient) CopyIn(int, bool) (io.Reader, error)          { return nil, errNoClient }
func (scriptClient) CopyOut(int, bool) (pgwire.CopyWriter, error) { return nil, errNoClient }
func (scriptClient) ProcessID() uint32                            { return 0 }
func (scriptClient) Deallocate(string) bool                       { return false }
func (scriptClient) Address() net.Addr                            { return nil }
func (scriptClient) Cancel()                                      {}
func (scriptClient) Terminate(error)                              {}
func (scriptClient) DeallocateAll()                               {}
