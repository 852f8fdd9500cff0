package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"runtime"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"streamsql/internal/startup"
)

const (
	authSCRAM = "scram"
	// minQueryMemory is the least default of --max-query-memory.
	minQueryMemory = 256 << 20
	// passwordVariable has no flag, because any user can read a command line.
	passwordVariable = "STREAMSQL_PASSWORD"
)

type flags struct {
	DataDir            string          `placeholder:"DIR" default:"./streamsql-data" help:"Where tables, state and the password are kept (default ${default})."`
	Listen             address         `placeholder:"HOST:PORT" default:"127.0.0.1:5455" help:"Where SQL clients connect (default ${default})."`
	HTTP               optionalAddress `placeholder:"HOST:PORT|off" default:"127.0.0.1:5456" help:"Where the console, /metrics, /healthz and /readyz are served (default ${default})."`
	Auth               string          `placeholder:"scram|trust" default:"scram" enum:"scram,trust" help:"Whether clients need the password. Trust is for loopback only (default ${default})."`
	TLSCert            string          `name:"tls-cert" placeholder:"FILE" and:"tls" help:"The certificate chain, in PEM, read again when it changes (default: self-signed, and none on loopback)."`
	TLSKey             string          `name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's key, in PEM."`
	AllowPlaintext     bool            `help:"Let SQL clients on other hosts in without TLS. Only for a network that is protected otherwise."`
	Memory             byteSize        `placeholder:"SIZE" help:"Memory for state, such as 4GiB (default: half of what the process may use)."`
	Workers            int             `placeholder:"N" help:"Workers that run queries (default: one for each core)."`
	CheckpointInterval time.Duration   `placeholder:"DURATION" default:"1s" help:"Time between checkpoints (default ${default})."`
	Init               string          `placeholder:"FILE" help:"A .sql script, or .yaml that declares tables and jobs. What has not run yet is run before clients are served."`
	Demo               bool            `help:"Run an endless auction with a few views, in the schema demo."`
	Paused             bool            `help:"Start with every job paused."`
	FlinkURL           string          `name:"flink-url" placeholder:"URL" help:"The REST endpoint of the Flink session cluster that runs the jobs with engine = 'flink'."`
	FlinkHome          string          `placeholder:"DIR" env:"STREAMSQL_FLINK_HOME,FLINK_HOME" help:"The folder that holds Flink's lib, to build the runner that is sent to the cluster."`
	MaxConnections     int             `placeholder:"N" default:"${max_connections}" help:"Clients that may be connected at once (default ${default})."`
	LoginTimeout       time.Duration   `placeholder:"DURATION" default:"${login_timeout}" help:"Time that a client has to log in (default ${default})."`
	MaxMessageSize     byteSize        `placeholder:"SIZE" default:"${max_message_size}" help:"The size of a statement, or of one set of parameters (default ${default})."`
	MaxQueryMemory     byteSize        `placeholder:"SIZE" help:"Memory for one query, or for one transaction's writes (default: half of --memory, and at least 256 MiB)."`
	LogLevel           slog.Level      `placeholder:"LEVEL" default:"info" help:"The least severe level to log: debug, info, warn or error (default ${default})."`

	Version kong.VersionFlag `env:"-" help:"Print the version and exit."`
}

// Validate is called by kong, once the flags are parsed.
func (f *flags) Validate() error {
	switch {
	case f.Auth != authSCRAM && !f.Listen.IP.IsLoopback():
		return fmt.Errorf("--auth %s needs a loopback address, and %s is not one: use --auth scram", f.Auth, &f.Listen)
	case f.Workers < 0:
		return errors.New("--workers must be positive")
	case f.CheckpointInterval <= 0:
		return errors.New("--checkpoint-interval must be positive")
	case f.LoginTimeout <= 0:
		return errors.New("--login-timeout must be positive")
	case f.MaxConnections <= 0:
		return errors.New("--max-connections must be positive")
	case f.FlinkURL != "" && !isWebAddress(f.FlinkURL):
		return errors.New("--flink-url must be an http or https URL, such as http://localhost:8081")
	case f.Init != "":
		return startup.CheckName(f.Init)
	}
	return nil
}

func (f *flags) workers() int { return cmp.Or(f.Workers, runtime.GOMAXPROCS(0)) }

// queryMemory is in whole mebibytes, unless the flag gives it.
func (f *flags) queryMemory(memory int64) int64 {
	return cmp.Or(int64(f.MaxQueryMemory), max(memory/2>>20<<20, minQueryMemory))
}

// address is resolved once, so that the address that is checked is the one that is bound.
type address struct{ net.TCPAddr }

func (a *address) UnmarshalText(text []byte) error {
	resolved, err := net.ResolveTCPAddr("tcp", string(text))
	if err == nil {
		a.TCPAddr = *resolved
	}
	return err
}

type optionalAddress struct {
	address
	off bool
}

func (a *optionalAddress) UnmarshalText(text []byte) error {
	if a.off = string(text) == "off"; a.off {
		return nil
	}
	return a.address.UnmarshalText(text)
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size == 0 || size > math.MaxInt64/2 {
		return fmt.Errorf("%q is not a size, such as 512MiB or 4GB", text)
	}
	*s = byteSize(size)
	return nil
}
