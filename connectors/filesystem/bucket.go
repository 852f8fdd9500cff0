package filesystem

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"streamsql/connectors"
	"streamsql/internal/s3"
	"streamsql/internal/sqlerr"
)

// openBucket prepares a table whose path is in S3.
func (t *table) openBucket() (err error) {
	name, key, inS3 := s3.Split(t.path)
	if inS3 {
		if key != "" && (key != path.Clean(key) || !fs.ValidPath(key) || key == ".") {
			return pathOption.Invalid(`a key cannot have an empty part, "." or ".."`)
		}
		t.key = key
		t.bucket, err = s3.Open(name, t.Options)
		return err
	}
	if own, _ := s3.Options.Split(t.Options); len(own) > 0 {
		return pathOption.Invalid("it is local, but %q is set", slices.Min(slices.Collect(maps.Keys(own)))).WithHint("Write it as s3://bucket/folder.")
	}
	return nil
}

// splitKey returns the part of the table's key that is no glob, and the rest.
func (t *table) splitKey() (root, glob string) {
	if !isGlob(t.key) {
		return t.key, ""
	}
	if root, glob = doublestar.SplitPattern(t.key); root == "." {
		root = ""
	}
	return root, glob
}

// within returns what begins the keys in a folder.
func within(folder string) string { return strings.TrimPrefix(folder+"/", "/") }

// Check reaches the bucket of a table in S3.
func (c Connector) Check(ctx context.Context, t connectors.Table) error {
	checked, err := c.check(t)
	if err != nil || checked.bucket == nil {
		return err
	}
	root, _ := checked.splitKey()
	return checked.bucket.Reach(ctx, within(root))
}

// listBucket is list for a table in S3, which has no folders: a path that nothing is at or below is an empty table.
func (s *source) listBucket(ctx context.Context) (names []string, _ error) {
	root, glob := s.splitKey()
	if !doublestar.ValidatePattern(glob) {
		return nil, pathOption.Invalid("%q is not a valid glob", s.path)
	}
	objects, err := s.bucket.List(ctx, within(root))
	if err == nil && len(objects) == 0 && root != "" && glob == "" {
		objects, err = s.bucket.List(ctx, root)
	}
	if err != nil {
		return nil, err
	}
	pattern, listed := pathPattern.Get(s.Options), map[string]s3.Object{}
	for _, object := range objects {
		name := s.bucket.URL(object.Key)
		below, isBelow := strings.CutPrefix(object.Key, within(root))
		if object.Key == s.key || isBelow && isSelected(below, glob) && (pattern == nil || pattern.MatchString(name)) {
			names, listed[name] = append(names, name), object
		}
	}
	if len(names) == 0 && glob != "" && !s.watched {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "no file matches %q", s.path)
	}
	s.listed.Store(&listed)
	slices.SortFunc(names, func(a, b string) int {
		return slices.CompareFunc(strings.Split(a, "/"), strings.Split(b, "/"), compareNames)
	})
	return names, nil
}

// isSelected reports whether a key is that of a visible file which the glob matches, or which is in a folder that it matches.
func isSelected(key, glob string) bool {
	if key == "" || strings.HasSuffix(key, "/") || slices.ContainsFunc(strings.Split(key, "/"), isHidden) {
		return false
	}
	return glob == "" || doublestar.MatchUnvalidated(glob, key) || doublestar.MatchUnvalidated(glob+"/**", key)
}

// statObject answers from the last listing, so that watching costs no request for each object.
func (s *source) statObject(ctx context.Context, name string) (fileInfo, error) {
	if s.listed.Load() == nil {
		if _, err := s.listBucket(ctx); err != nil {
			return nil, err
		}
	}
	object, ok := (*s.listed.Load())[name]
	if !ok {
		return nil, fileError("open file", name, fs.ErrNotExist)
	}
	return objectInfo{object: object}, nil
}

// objectInfo describes an object as a file.
type objectInfo struct{ object s3.Object }

func (o objectInfo) Size() int64 { return o.object.Size }

func (o objectInfo) ModTime() time.Time { return o.object.Modified }
