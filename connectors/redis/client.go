package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"streamsql/connectors/format"
	"streamsql/connectors/internal/keystore"
	"streamsql/internal/sqlerr"
)

// silence keeps the library from printing the errors that it also returns.
var silence = sync.OnceFunc(logging.Disable)

// client connects when it is first used, and again after any error. One goroutine at a time calls it.
type client struct {
	*table
	server *goredis.Client
}

func (c *client) address() string {
	return net.JoinHostPort(host.Get(c.Options), strconv.FormatInt(port.Get(c.Options), 10))
}

// run lends work the server. The end of ctx breaks the connection.
func (c *client) run(ctx context.Context, work func(*goredis.Client) error) (err error) {
	if c.server == nil {
		err = c.open()
	}
	if server := c.server; err == nil {
		stop := context.AfterFunc(ctx, func() { _ = server.Close() })
		if err = work(server); !stop() {
			c.server = nil
		}
	}
	if err == nil {
		return nil
	}
	if c.Close(); errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	} else if ctx.Err() != nil {
		err = errors.New("there was no answer in time")
	}
	return format.Placed(classify(err), "Redis at "+c.address(), "")
}

// open leaves retries to the engine, which shows them.
func (c *client) open() error {
	silence()
	patience := timeout.Get(c.Options)
	options := &goredis.Options{
		Addr: c.address(), Username: username.Get(c.Options), Password: password.Get(c.Options), DB: int(database.Get(c.Options)),
		Protocol: 2, DisableIdentity: true, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		PoolSize: 1, MaxRetries: -1, DialerRetries: 1,
		DialTimeout: patience, ReadTimeout: patience, WriteTimeout: patience, ContextTimeoutEnabled: true,
	}
	if useTLS.Get(c.Options) {
		config, err := keystore.Config(c.Options, c.Dir, keystore.Store{authorities}, keystore.Store{identity})
		if err != nil {
			return err
		}
		options.Dialer = (&tls.Dialer{Config: config}).DialContext
	}
	c.server = goredis.NewClient(options)
	return nil
}

// classify gives an error its SQLSTATE.
func classify(err error) *sqlerr.Error {
	if own, ok := errors.AsType[*sqlerr.Error](err); ok {
		return own
	} else if errors.Is(err, goredis.TxFailedErr) {
		return sqlerr.New(sqlerr.ConnectionFailure, "an earlier attempt came between")
	}
	refusal, answered := errors.AsType[goredis.Error](err)
	if !answered {
		return sqlerr.New(sqlerr.ConnectionFailure, "%.300s", strings.ToValidUTF8(err.Error(), "?")).WithHint("Check 'host', 'port' and 'ssl'.")
	}
	message := strings.ToValidUTF8(refusal.Error(), "?")
	failure := sqlerr.New(sqlerr.IOError, "%s", message)
	switch word, _, _ := strings.Cut(message, " "); word {
	case "LOADING", "BUSY", "OOM", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF":
		failure.Code = sqlerr.ConnectionFailure
	case "NOAUTH", "WRONGPASS":
		failure.Code = sqlerr.InvalidPassword
	case "NOPERM":
		failure.Code = sqlerr.InsufficientPrivilege
	case "WRONGTYPE":
		failure.Code = sqlerr.DatatypeMismatch
		return failure.WithHint("A table with a 'format' keeps strings, and one without keeps hashes. Give each table its own 'key-prefix'.")
	case "MOVED", "ASK", "CROSSSLOT", "CLUSTERDOWN":
		return sqlerr.Unsupported("a cluster")
	default:
		if strings.Contains(message, "max number of clients") {
			failure.Code = sqlerr.ConnectionFailure
		}
	}
	return failure
}

// Close reports no error: all that was to last has been acknowledged.
func (c *client) Close() error {
	if c.server != nil {
		_ = c.server.Close()
	}
	c.server = nil
	return nil
}
