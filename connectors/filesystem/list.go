package filesystem

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"streamsql/internal/sqlerr"
)

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// list returns the table's files in reading order. Their names begin with the table's path.
func (s *source) list(ctx context.Context) ([]string, error) {
	if s.bucket != nil {
		return s.listBucket(ctx)
	}
	w := walk{table: s.table, root: s.path, pattern: pathPattern.Get(s.Options)}
	info, err := os.Stat(s.resolve(w.root))
	if err != nil && isGlob(s.path) {
		if w.root, w.glob = doublestar.SplitPattern(s.path); !doublestar.ValidatePattern(w.glob) {
			return nil, pathOption.Invalid("%q is not a valid glob", s.path)
		}
		info, err = os.Stat(s.resolve(w.root))
	}
	switch {
	case err != nil:
		return nil, sqlerr.From(fileError("open", w.root, err)).WithDetail("The full path is %q.", s.resolve(w.root))
	case info.Mode().IsRegular() && w.glob == "":
		return []string{w.root}, nil
	case !info.IsDir():
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is neither a regular file nor a folder", w.root)
	}
	if err := w.folder(ctx, "", []fs.FileInfo{info}, w.glob == ""); err != nil {
		return nil, err
	}
	if len(w.names) == 0 && w.glob != "" && !s.watched {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "no file matches %q", s.path)
	}
	return w.names, nil
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

type walk struct {
	*table
	root, glob string
	pattern    *regexp.Regexp
	names      []string
}

// folder adds the files in a folder below the root: all of them if it is
// matched, else those that the glob matches.
func (w *walk) folder(ctx context.Context, below string, ancestors []fs.FileInfo, matched bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	folder := filepath.Join(w.root, below)
	entries, err := os.ReadDir(w.resolve(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileError("read folder", folder, err)
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return compareNames(a.Name(), b.Name()) })
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		relative, name := filepath.Join(below, entry.Name()), filepath.Join(folder, entry.Name())
		matched := matched || doublestar.MatchUnvalidated(w.glob, relative)
		if !matched && !strings.Contains(w.glob, "**") && len(ancestors) > strings.Count(w.glob, "/") {
			continue
		}
		mode := entry.Type()
		if !mode.IsRegular() {
			info, err := os.Stat(w.resolve(name))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return fileError("open", name, err)
			}
			isCycle := slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) })
			if mode = info.Mode(); mode.IsDir() && !isCycle {
				if err := w.folder(ctx, relative, append(ancestors, info), matched); err != nil {
					return err
				}
			}
		}
		if mode.IsRegular() && matched && (w.pattern == nil || w.pattern.MatchString(w.resolve(name))) {
			w.names = append(w.names, name)
		}
	}
	return nil
}

// compareNames orders runs of digits by their value, so that part-2 comes before part-10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		} else {
			restA, restB = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
}
