package main

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/cluster"
)

func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// openEngine opens the engine, with the Flink cluster that the flags name, if any.
func openEngine(f *flags, config dyntable.Config) (engine *dyntable.Engine, closeAll func() error, err error) {
	if f.FlinkURL == "" {
		engine, err = dyntable.Open(config)
		return engine, engine.Close, err
	}
	flink := cluster.New(cluster.Config{
		URL: f.FlinkURL, Dir: filepath.Join(f.DataDir, "flink"), Poll: 500 * time.Millisecond,
		Build:              func(ctx context.Context) ([]byte, error) { return cluster.BuildRunner(ctx, f.FlinkHome) },
		CheckpointInterval: f.CheckpointInterval, Paused: f.Paused, Log: config.Log,
	})
	config.Remote = flink
	if engine, err = dyntable.Open(config); err != nil {
		return nil, nil, err
	}
	closeAll = func() error {
		flink.Close()
		return engine.Close()
	}
	if err := flink.Start(engine.Catalog); err != nil {
		return nil, nil, errors.Join(err, closeAll())
	}
	return engine, closeAll, nil
}
