// Streamsqld is a streaming SQL server that speaks PostgreSQL's protocol.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"streamsql/connectors/all"
	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/console"
	"streamsql/internal/health"
	"streamsql/internal/session"
	"streamsql/pgwire"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == restoreCommand {
		restore(os.Args[2:])
		return
	}
	var f flags
	kong.Parse(&f,
		kong.Name("streamsqld"),
		kong.Description("A streaming SQL server that speaks PostgreSQL's protocol. "+
			"Set "+passwordVariable+" to choose the password; otherwise the first start makes one. "+
			"\"streamsqld restore SOURCE --data-dir DIR\" makes a data directory of a savepoint."),
		kong.DefaultEnvars("STREAMSQL"),
		kong.Vars{"version": versionLine(), "max_connections": fmt.Sprint(pgwire.DefaultMaxConnections),
			"login_timeout": pgwire.DefaultLoginTimeout.String(), "max_message_size": humanize.IBytes(pgwire.DefaultMaxMessageSize)})
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: f.LogLevel}))
	slog.SetDefault(log) // Package guard logs panics there.

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := run(ctx, &f, log); err != nil {
		log.Error("cannot run the server", "error", err)
		os.Exit(1)
	}
	log.Info("stopped")
}

// run serves until ctx ends. It takes its ports first, so that a clash shows
// before recovery, and clients that come early wait instead of being refused.
func run(ctx context.Context, f *flags, log *slog.Logger) (err error) {
	listener, err := net.ListenTCP("tcp", &f.Listen.TCPAddr)
	if err != nil {
		return err
	}
	defer listener.Close()

	var probes health.Server
	var webAddress *net.TCPAddr
	if !f.HTTP.off {
		if webAddress, err = probes.Start(&f.HTTP.TCPAddr, log); err != nil {
			return err
		}
		defer probes.Close()
		log.Info("serving HTTP", "address", webAddress)
	}

	// Decoding and checkpoints count against --workers too.
	runtime.GOMAXPROCS(min(f.workers(), runtime.GOMAXPROCS(0)))
	memory := budgetMemory(int64(f.Memory))
	engine, closeEngine, err := openEngine(f, dyntable.Config{
		Dir:                f.DataDir,
		Workers:            f.workers(),
		Memory:             memory,
		CheckpointInterval: f.CheckpointInterval,
		Paused:             f.Paused,
		Log:                log,
		Connectors:         all.Connectors(),
	})
	if err != nil {
		return err
	}
	defer func() {
		log.Info("shutting down")
		err = errors.Join(err, closeEngine())
	}()

	backend := session.NewBackend(engine, f.queryMemory(memory), log)
	config := pgwire.Config{
		Backend: backend, Log: log, MaxConnections: f.MaxConnections, LoginTimeout: f.LoginTimeout, MaxMessageSize: int(f.MaxMessageSize),
	}
	account, err := secure(context.WithoutCancel(ctx), f, engine, backend, &config)
	if err != nil {
		return err
	}
	if err := runScripts(ctx, backend, f); err != nil && ctx.Err() == nil {
		return err
	}
	server := pgwire.NewServer(config)
	site := console.Config{Backend: backend, DefaultUser: catalog.FirstRoleName, Jobs: engine.Jobs, Version: version(), TLS: config.Certificate != nil, Log: log}
	if f.Auth == authSCRAM {
		site.CheckPassword = server.CheckPassword
	}
	web := console.New(site)
	defer web.Close()
	greet(f, account.PsqlCommand(listener.Addr().(*net.TCPAddr), engine.Catalog().Roles[catalog.FirstRole]), webAddress)
	probes.ReadyUntil(ctx, health.Site{Handler: web, Certificate: config.Certificate})
	log.Info("ready", "address", listener.Addr(), "version", version(), "workers", f.workers(), "memory", memory)
	return server.Serve(ctx, listener)
}
