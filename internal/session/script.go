package session

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"streamsql/internal/catalog"
	"streamsql/internal/session/ddl"
	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

// RunScript runs statements as psql would from a file, each in its own transaction
// unless the script says BEGIN. It stops at the first error, which has a position.
// The end of lifetime is taken for a shutdown, which leaves a job to go on at the next start.
//
// It is safe to repeat: a statement that an earlier script of the same name has run is passed over.
func (b *Backend) RunScript(lifetime context.Context, name, script string) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(lifetime))
	defer cancel(nil)
	defer context.AfterFunc(lifetime, func() { cancel(sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")) })()

	s, err := b.open(b.engine.Catalog().Roles[catalog.FirstRole], nil, scriptClient{b.log})
	if err != nil {
		return err
	}
	defer s.Close()
	statements, err := s.parse(script)
	if err != nil {
		return err
	}
	j := b.openJournal(name, statements)
	if err = s.runOnce(ctx, statements, j); err == nil {
		j.forgetOthers()
	}
	return errors.Join(err, j.save(ctx))
}

func (s *session) runOnce(ctx context.Context, statements []*parsed, j *journal) error {
	client, uncommitted := s.client, 0
	for i, p := range statements {
		if s.client = client; j.done[j.keys[i]] {
			if !runsEachTime(p.tree) {
				continue
			}
			s.client = scriptClient{slog.New(slog.DiscardHandler)} // Its notices have been logged before.
		}
		before, alone := s.engine.Catalog().LastID, s.tx == nil
		_, err := (&statement{session: s, parsed: p}).Run(ctx, nil, true, unwanted{})
		after := s.engine.Catalog()
		// A job stays though it fails, or the server stops, while its statement waits for it.
		if err == nil && s.tx == nil || err != nil && alone && after.LastID > before && after.Jobs[after.LastID] != nil {
			j.record(uncommitted, i)
			uncommitted = i + 1
		}
		if err != nil {
			return sqlerr.From(err).At(p.tree.Position())
		}
		defining := after.LastID > before || ddl.Defines(p.tree) || i+1 < len(statements) && ddl.Defines(statements[i+1].tree)
		if s.tx == nil && (defining || time.Since(j.savedAt) > journalInterval) {
			if err := j.save(ctx); err != nil {
				return err
			}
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
func (scriptClient) Prepared() []pgwire.Prepared                  { return nil }
func (scriptClient) DeallocateAll()                               {}
