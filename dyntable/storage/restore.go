package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// restoringFolder is where a restore works. Its store is moved out last, so a crash leaves no half of a database.
const restoringFolder = "restoring"

// Restore fills a data directory that holds no database from a savepoint.
// Adjust may change the database before it takes its place.
func Restore(ctx context.Context, from Location, config Config, adjust func(*DB) error) (_ Savepoint, err error) {
	fs, dir := cmp.Or(config.FS, vfs.Default), config.Dir
	source, err := from.open(fs)
	if err != nil {
		return Savepoint{}, err
	}
	m, err := readManifest(ctx, source)
	if err != nil {
		return Savepoint{}, err
	}
	if m.FormatVersion != FormatVersion {
		return Savepoint{}, errFormat("savepoint", source.String(), m.FormatVersion)
	}
	if _, err := fs.Stat(fs.PathJoin(dir, storeFolder)); !errors.Is(err, os.ErrNotExist) {
		return Savepoint{}, cmp.Or(Failure(err), error(sqlerr.New(sqlerr.DuplicateFile, "data directory %q already holds a database", dir).
			WithHint("Restore into a new directory.")))
	}
	config.Dir = fs.PathJoin(dir, restoringFolder)
	if err := cmp.Or(makeFolder(fs, dir), fs.RemoveAll(config.Dir), fs.RemoveAll(fs.PathJoin(dir, evictedFolder))); err != nil {
		return Savepoint{}, Failure(err)
	}
	defer func() { err = cmp.Or(err, Failure(fs.RemoveAll(config.Dir))) }()
	copies, err := copyFiles(ctx, source, folder{fs, config.Dir}, m.Files)
	if err != nil {
		return Savepoint{}, err
	}
	for i, file := range m.Files {
		if copies[i] != file {
			return Savepoint{}, sqlerr.New(sqlerr.DataCorrupted, "the savepoint is damaged: %q fails its checksum", source.String()+"/"+file.path())
		}
	}
	db, err := Open(config)
	if err != nil {
		return Savepoint{}, err
	}
	// The savepoints that it lists are the original's to drop.
	if err := cmp.Or(db.Discard(savepointsKey, savepointsKey.End()), adjust(db), db.Close()); err != nil {
		return Savepoint{}, err
	}
	for _, name := range []string{evictedFolder, storeFolder} {
		if err := cmp.Or(fs.Rename(fs.PathJoin(config.Dir, name), fs.PathJoin(dir, name)), syncFolder(fs, dir)); err != nil {
			return Savepoint{}, Failure(err)
		}
	}
	return m.Savepoint, nil
}

// maxManifest is far more than the list of any database's files takes.
const maxManifest = 256 << 20

func readManifest(ctx context.Context, from place) (m manifest, _ error) {
	var text bytes.Buffer
	err := from.read(ctx, manifestFile, func(content *io.SectionReader) error {
		_, err := pour(ctx, &text, io.NewSectionReader(content, 0, min(content.Size(), maxManifest)))
		return err
	})
	if errors.Is(err, os.ErrNotExist) {
		return m, sqlerr.New(sqlerr.UndefinedFile, "%q is not a complete savepoint: it has no %s", from, manifestFile)
	} else if err != nil {
		return m, err
	}
	if err := json.Unmarshal(text.Bytes(), &m); err != nil {
		return m, sqlerr.New(sqlerr.DataCorrupted, "the savepoint is damaged: cannot read %q: %w", from.String()+"/"+manifestFile, err)
	}
	for _, f := range m.Files {
		if f.Folder != storeFolder && f.Folder != evictedFolder || f.Name != filepath.Base(f.Name) || !filepath.IsLocal(f.Name) {
			return m, sqlerr.New(sqlerr.DataCorrupted, "the savepoint is damaged: its manifest names the file %q in %q", f.Name, f.Folder)
		}
	}
	return m, nil
}

// copiedFile is a file of a savepoint.
type copiedFile struct {
	Folder, Name string
	CRC32C       uint32
}

func (f copiedFile) path() string { return f.Folder + "/" + f.Name }

// copyFiles durably copies some files, and returns them with their checksums.
func copyFiles(ctx context.Context, from, to place, files []copiedFile) (copies []copiedFile, _ error) {
	if err := to.prepare(); err != nil {
		return nil, err
	}
	for _, f := range files {
		err := from.read(ctx, f.path(), func(content *io.SectionReader) (err error) {
			f.CRC32C, err = to.write(ctx, f.path(), content)
			return err
		})
		if err != nil {
			return nil, err
		}
		copies = append(copies, f)
	}
	return copies, to.sync()
}
