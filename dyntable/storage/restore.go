package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// restoringFolder is where a restore works. Its store is moved out last, so a crash leaves no half of a database.
const restoringFolder = "restoring"

// Restore fills a data directory that holds no database from the savepoint in a folder.
// Adjust may change the database before it takes its place.
func Restore(ctx context.Context, folder string, config Config, adjust func(*DB) error) (_ Savepoint, err error) {
	fs, dir := cmp.Or(config.FS, vfs.Default), config.Dir
	m, err := readManifest(fs, folder)
	if err != nil {
		return Savepoint{}, err
	}
	if m.FormatVersion != FormatVersion {
		return Savepoint{}, errFormat("savepoint", folder, m.FormatVersion)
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
	copies, err := copyFiles(ctx, fs, folder, config.Dir, m.Files)
	if err != nil {
		return Savepoint{}, err
	}
	for i, file := range m.Files {
		if copies[i] != file {
			return Savepoint{}, sqlerr.New(sqlerr.DataCorrupted, "the savepoint is damaged: %q fails its checksum", fs.PathJoin(folder, file.Folder, file.Name))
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

func readManifest(fs vfs.FS, folder string) (m manifest, _ error) {
	file, err := fs.Open(fs.PathJoin(folder, manifestFile))
	if errors.Is(err, os.ErrNotExist) {
		return m, sqlerr.New(sqlerr.UndefinedFile, "%q is not a complete savepoint: it has no %s", folder, manifestFile)
	} else if err != nil {
		return m, copyFailure(err)
	}
	defer file.Close()
	if err := json.NewDecoder(file).Decode(&m); err != nil {
		return m, sqlerr.New(sqlerr.DataCorrupted, "the savepoint is damaged: cannot read %q: %w", fs.PathJoin(folder, manifestFile), err)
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

// copyFiles durably copies some files from under one folder to under another, and returns them with their checksums.
func copyFiles(ctx context.Context, fs vfs.FS, from, to string, files []copiedFile) (copies []copiedFile, _ error) {
	store, evicted := fs.PathJoin(to, storeFolder), fs.PathJoin(to, evictedFolder)
	if err := cmp.Or(makeFolder(fs, store), makeFolder(fs, evicted)); err != nil {
		return nil, copyFailure(err)
	}
	for _, f := range files {
		source, err := fs.Open(fs.PathJoin(from, f.Folder, f.Name))
		if err != nil {
			return nil, copyFailure(err)
		}
		f.CRC32C, err = writeFile(ctx, fs, fs.PathJoin(to, f.Folder, f.Name), source)
		if err = cmp.Or(err, copyFailure(source.Close())); err != nil {
			return nil, err
		}
		copies = append(copies, f)
	}
	return copies, copyFailure(cmp.Or(syncFolder(fs, store), syncFolder(fs, evicted)))
}

// writeFile writes and syncs a file, and returns its checksum.
func writeFile(ctx context.Context, fs vfs.FS, path string, content io.Reader) (checksum uint32, err error) {
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return 0, copyFailure(err)
	}
	sum := crc32.New(castagnoli)
	for err == nil && ctx.Err() == nil {
		_, err = io.CopyN(io.MultiWriter(sum, file), content, 16<<20)
	}
	if errors.Is(err, io.EOF) {
		err = file.Sync()
	}
	return sum.Sum32(), cmp.Or(copyFailure(cmp.Or(err, file.Close())), ctx.Err())
}

// copyFailure classes an error with a savepoint's files. It returns nil for nil.
func copyFailure(err error) error {
	code := sqlerr.IOError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		code = sqlerr.DiskFull
	case errors.Is(err, os.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "cannot use the savepoint's files: %w", err)
}
