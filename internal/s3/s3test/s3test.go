// Package s3test runs a fake of S3 within a test, on a loopback port.
package s3test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The one bucket, and the one key that is let in. Signatures are not checked.
const (
	Bucket    = "lake"
	AccessKey = "test-key"
	SecretKey = "test-secret"
)

// Server is the fake.
type Server struct {
	URL string
	// Down makes every request fail as unavailable.
	Down atomic.Bool
	// Refused, if set, is the end of the keys that may not be put.
	Refused atomic.Pointer[string]

	t       testing.TB
	backend *s3mem.Backend
}

// Start returns a server with an empty bucket. It ends with the test.
func Start(t testing.TB) *Server {
	s := &Server{t: t, backend: s3mem.New()}
	s.check(s.backend.CreateBucket(Bucket))
	fake := gofakes3.New(s.backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case !strings.Contains(r.Header.Get("Authorization"), "Credential="+AccessKey+"/"):
			w.WriteHeader(http.StatusForbidden)
		case r.Method == http.MethodPut && s.Refused.Load() != nil && strings.HasSuffix(r.URL.Path, *s.Refused.Load()):
			w.WriteHeader(http.StatusForbidden)
		default:
			fake.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Options returns the options that reach the server, as keys and values in turn.
func (s *Server) Options() []string {
	return []string{"s3.endpoint", s.URL, "s3.region", "us-east-1", "s3.access-key", AccessKey, "s3.secret-key", SecretKey}
}

// Put stores an object.
func (s *Server) Put(key string, content []byte) {
	metadata := map[string]string{"Last-Modified": "Mon, 02 Mar 2026 10:00:00 GMT"}
	_, err := s.backend.PutObject(Bucket, key, metadata, bytes.NewReader(content), int64(len(content)), nil)
	s.check(err)
}

// Keys returns the keys of all objects, in order.
func (s *Server) Keys() (keys []string) {
	list, err := s.backend.ListBucket(Bucket, &gofakes3.Prefix{}, gofakes3.ListBucketPage{})
	s.check(err)
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}

func (s *Server) check(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}
