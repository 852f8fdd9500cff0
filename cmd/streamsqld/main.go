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
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"streamsql/connectors/all"
	"streamsql/dyntable"
	"streamsql/internal/health"
	"streamsql/internal/login"
	"streamsql/internal/session"
	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

func main() {
	var f flags
	kong.Parse(&f,
		kong.Name("streamsqld"),
		kong.Description("A streaming SQL server that speaks PostgreSQL's protocol. "+
			"Set "+passwordVariable+" to choose the password; otherwise the first start makes one."),
		kong.DefaultEnvars("STREAMSQL"),
		kong.Vars{"version": "streamsqld " + version(), "max_connections": fmt.Sprint(pgwire.DefaultMaxConnections)})
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: f.LogLevel}))

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := run(ctx, &f, log); err != nil {
		log.Error("cannot run the server", "error", err)
		os.Exit(1)
	}
	log.Info("stopped")
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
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
	if !f.HTTP.off {
		address, err := probes.Start(&f.HTTP.TCPAddr, log)
		if err != nil {
			return err
		}
		defer probes.Close()
		log.Info("serving HTTP", "address", address)
	}

	memory := budgetMemory(int64(f.Memory))
	engine, err := dyntable.Open(dyntable.Config{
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
		err = errors.Join(err, engine.Close())
	}()

	backend := session.NewBackend(engine, log)
	if err := runInit(ctx, backend, f.Init); err != nil && ctx.Err() == nil {
		return err
	}

	config := pgwire.Config{Backend: backend, Log: log, MaxConnections: f.MaxConnections}
	var account login.Account
	if f.Auth == authSCRAM {
		if account, err = login.Open(f.DataDir, os.Getenv(passwordVariable)); err != nil {
			return err
		}
		config.Verifier = account.Verifier
	}
	fmt.Printf("Connect with:\n\n  %s\n\n", account.PsqlCommand(listener.Addr().(*net.TCPAddr)))
	probes.ReadyUntil(ctx)
	log.Info("ready", "address", listener.Addr(), "version", version(), "workers", f.workers(), "memory", memory)
	return pgwire.NewServer(config).Serve(ctx, listener)
}

// runInit runs the script at path, if there is one, and says on which line it failed.
func runInit(ctx context.Context, backend *session.Backend, path string) error {
	if path == "" {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	script := string(content)
	if err = backend.RunScript(ctx, script); err == nil {
		return nil
	}
	if at := sqlerr.From(err).Position; at > 0 {
		return fmt.Errorf("%s:%d: %w", path, 1+strings.Count(script[:min(at-1, len(script))], "\n"), err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
