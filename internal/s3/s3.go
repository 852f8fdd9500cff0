// Package s3 reads and writes the objects of a bucket in Amazon S3, or in a service like it.
//
// An error of SQLSTATE class 08 may pass if the call is repeated. That for a missing object
// is [fs.ErrNotExist].
package s3

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// MaxObjectBytes is the size of the largest object that can be put in one request, or moved.
const MaxObjectBytes = 5 << 30

// readTimeout bounds a ranged read, so that a connection which falls silent is given up.
const readTimeout = 5 * time.Minute

// transport is shared, so that connections outlive a statement.
var transport = sync.OnceValues(func() (*http.Transport, error) { return minio.DefaultTransport(true) })

// Split returns the bucket and the key of a URL such as s3://bucket/a/b. The key is as
// written, without slashes at its ends. It reports whether the text is such a URL.
func Split(url string) (bucket, key string, ok bool) {
	scheme, rest, found := strings.Cut(url, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	return bucket, strings.Trim(key, "/"), found && (scheme == "s3" || scheme == "s3a" || scheme == "s3p")
}

// Bucket may be used by several goroutines. It needs no closing.
type Bucket struct {
	client minio.Core
	name   string
}

// Open returns a bucket, given values that [Options] has checked. It does no I/O.
func Open(name string, values option.Values) (*Bucket, error) {
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid name of an S3 bucket: %w", err)
	}
	client, err := newClient(values)
	return &Bucket{minio.Core{Client: client}, name}, err
}

// URL names a key for a person.
func (b *Bucket) URL(key string) string { return "s3://" + path.Join(b.name, key) }

// Object is one version of what a key holds.
type Object struct {
	Key, ETag string
	Size      int64
	Modified  time.Time
}

// Reach checks that the keys which begin with prefix can be listed.
func (b *Bucket) Reach(ctx context.Context, prefix string) error {
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: 1, Recursive: true}) {
		return b.failure(ctx, "list", prefix, info.Err)
	}
	return b.failure(ctx, "list", prefix, ctx.Err())
}

// List returns the objects whose keys begin with prefix.
func (b *Bucket) List(ctx context.Context, prefix string) (objects []Object, _ error) {
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if info.Err != nil {
			return nil, b.failure(ctx, "list", prefix, info.Err)
		}
		objects = append(objects, Object{info.Key, info.ETag, info.Size, info.LastModified})
	}
	return objects, ctx.Err()
}

// ReadAt fills data from a place within an object. It fails if the object has been replaced.
func (b *Bucket) ReadAt(ctx context.Context, o Object, data []byte, offset int64) error {
	if len(data) == 0 {
		return nil
	}
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetRange(offset, offset+int64(len(data))-1), options.SetMatchETag(o.ETag)); err != nil {
		return sqlerr.New(sqlerr.IOError, "could not read %q: %w", b.URL(o.Key), err)
	}
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	body, info, _, err := b.client.GetObject(limited, b.name, o.Key, options)
	if err == nil {
		defer body.Close()
		if info.ETag != o.ETag {
			err = minio.ErrorResponse{StatusCode: http.StatusPreconditionFailed}
		} else {
			_, err = io.ReadFull(body, data)
		}
	}
	return b.failure(ctx, "read", o.Key, err)
}

// Put stores an object, of which a crash leaves all or nothing. Up to [MaxObjectBytes] it is one request.
func (b *Bucket) Put(ctx context.Context, key string, content *io.SectionReader) error {
	source := &watchedReader{content: content}
	_, err := b.client.Client.PutObject(ctx, b.name, key, io.NewSectionReader(source, 0, content.Size()), content.Size(),
		minio.PutObjectOptions{DisableMultipart: content.Size() <= MaxObjectBytes, SendContentMd5: true, DisableContentSha256: true})
	if unread := source.err.Load(); err != nil && unread != nil {
		return sqlerr.New(sqlerr.IOError, "could not read the local file for %q: %w", b.URL(key), *unread)
	}
	return b.failure(ctx, "write", key, err)
}

// watchedReader keeps the error of a read, which the HTTP client would report as the connection's.
type watchedReader struct {
	content io.ReaderAt
	err     atomic.Pointer[error]
}

func (r *watchedReader) ReadAt(data []byte, offset int64) (int, error) {
	n, err := r.content.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err.Store(new(err))
	}
	return n, err
}

// Move copies an object within the service, and then removes the original.
func (b *Bucket) Move(ctx context.Context, from, to string) error {
	// The service can report a failure after the status 200. Such an answer has no ETag.
	copied, err := b.client.CopyObject(ctx, b.name, from, b.name, to, nil, minio.CopySrcOptions{}, minio.PutObjectOptions{})
	if err == nil && copied.ETag == "" {
		err = errors.New("the service did not finish the copy")
	}
	if err != nil {
		return b.failure(ctx, "copy", from, err)
	}
	return b.Remove(ctx, from)
}

// Remove deletes an object, if it is there.
func (b *Bucket) Remove(ctx context.Context, key string) error {
	return b.failure(ctx, "remove", key, b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{}))
}

// failure gives an error, which may be nil, its SQLSTATE.
func (b *Bucket) failure(ctx context.Context, action, key string, err error) error {
	if err == nil || errors.Is(ctx.Err(), context.Canceled) && errors.Is(err, context.Canceled) {
		return err
	}
	code := sqlerr.ConnectionFailure
	switch answer := minio.ToErrorResponse(err); {
	case answer.Code == minio.NoSuchKey:
		code, err = sqlerr.UndefinedFile, fs.ErrNotExist
	case answer.Code == minio.NoSuchBucket:
		code = sqlerr.UndefinedFile
	case answer.StatusCode == http.StatusPreconditionFailed:
		code, err = sqlerr.ObjectNotInPrerequisiteState, errors.New("it was replaced while it was being read")
	case answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden:
		code = sqlerr.InsufficientPrivilege
	case answer.Code == "RequestTimeout" || answer.StatusCode == http.StatusRequestTimeout || answer.StatusCode == http.StatusTooManyRequests:
	case answer.StatusCode >= http.StatusMultipleChoices && answer.StatusCode < http.StatusInternalServerError:
		code = sqlerr.IOError
	}
	return sqlerr.New(code, "could not %s %q: %w", action, b.URL(key), err)
}
