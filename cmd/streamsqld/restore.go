package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"streamsql/dyntable"
	"streamsql/internal/sqlerr"
)

const restoreCommand = "restore"

type restoreFlags struct {
	Source  string            `arg:"" help:"The savepoint's folder, or its s3:// URL."`
	With    map[string]string `placeholder:"KEY=VALUE" help:"An option of the bucket, such as s3.endpoint. The key is better given in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."`
	DataDir string            `placeholder:"DIR" default:"./streamsql-data" help:"The data directory to make (default ${default})."`
}

// restore runs the command of that name, and ends the process if it fails.
func restore(arguments []string) {
	var f restoreFlags
	parser := kong.Must(&f, kong.Name("streamsqld "+restoreCommand), kong.DefaultEnvars("STREAMSQL"),
		kong.Description("Make a data directory of a savepoint. A server can then be started on it, with any number of workers."))
	_, err := parser.Parse(arguments)
	parser.FatalIfErrorf(err)
	config := dyntable.Config{Dir: f.DataDir, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	savepoint, err := dyntable.Restore(context.Background(), dyntable.Location{Path: f.Source, Options: f.With}, config)
	if err != nil {
		parser.Fatalf("%s", strings.TrimSpace(err.Error()+"\n"+sqlerr.From(err).Hint))
	}
	fmt.Printf("Restored savepoint %q of %s into %s.\n", savepoint.Name, savepoint.CreatedAt.Format(time.RFC3339), f.DataDir)
}
