package avro

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"streamsql/connectors/format"
	"streamsql/connectors/internal/keystore"
	"streamsql/internal/sqlerr"
)

const (
	registryTimeout = 5 * time.Second
	// maxReferences bounds the schemas that one refers to, and maxRemembered the ids that are cached.
	maxReferences = 100
	maxRemembered = 10_000
	// schemaNotFound is the registry's code for an unknown id.
	schemaNotFound = 40403
)

// registry is a client of Confluent's schema registry.
type registry struct {
	base    *url.URL
	options map[string]string
	client  func() (*http.Client, error)

	mu    sync.Mutex
	known map[uint32]lookup
}

// lookup is what the registry has said of an id.
type lookup struct {
	schema *schema
	err    *sqlerr.Error
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" {
		return nil, errors.New("expected one address that begins with http:// or https://")
	}
	return u, nil
}

func newRegistry(s format.Schema) *registry {
	return &registry{
		base: registryURL.Get(s.Options), options: s.Options, known: map[uint32]lookup{},
		client: sync.OnceValues(func() (*http.Client, error) {
			config, err := keystore.Config(s.Options, s.Dir, keystore.Store{trustFile}, keystore.Store{keyFile})
			return &http.Client{
				Transport: &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}, Timeout: registryTimeout,
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			}, err
		}),
	}
}

// reply has the fields of all the registry's answers.
type reply struct {
	status     int
	ID         uint32
	Schema     string
	SchemaType string
	References []struct {
		Subject string
		Version int
	}
	ErrorCode int `json:"error_code"`
	Message   string
}

func (r *registry) failure(code sqlerr.Code, action string, cause error) *sqlerr.Error {
	return sqlerr.New(code, "could not %s the schema registry at %s://%s: %w", action, r.base.Scheme, r.base.Host, cause)
}

// call gets a path or, with a schema, posts that to it. Its error says what action failed.
func (r *registry) call(ctx context.Context, action, path, schema string) (answer reply, _ *sqlerr.Error) {
	client, err := r.client()
	if err != nil {
		return answer, sqlerr.From(err)
	}
	method, body := http.MethodGet, []byte(nil)
	if schema != "" {
		method = http.MethodPost
		body, _ = json.Marshal(map[string]string{"schema": schema}) // Strings always can be.
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(r.base.String(), "/")+path, bytes.NewReader(body))
	if err != nil {
		return answer, r.failure(sqlerr.InvalidParameterValue, action, errors.Unwrap(err))
	}
	request.Header.Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	if user, password, _ := strings.Cut(userInfo.Get(r.options), ":"); user != "" {
		request.SetBasicAuth(user, password)
	} else if token := bearerToken.Get(r.options); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return answer, r.failure(sqlerr.ConnectionFailure, action, errors.Unwrap(err)) // The outer error spells the URL.
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, 2*maxSchemaBytes)).Decode(&answer)
	code := sqlerr.ConnectionFailure
	switch answer.status = response.StatusCode; answer.status {
	case http.StatusOK:
		if err == nil {
			return answer, nil
		}
		return answer, r.failure(code, action, fmt.Errorf("its answer cannot be read: %w", err))
	case http.StatusUnauthorized:
		code = sqlerr.InvalidPassword
	case http.StatusForbidden:
		code = sqlerr.InsufficientPrivilege
	case http.StatusNotFound:
		code = sqlerr.UndefinedObject
	case http.StatusConflict, http.StatusUnprocessableEntity:
		code = sqlerr.DatatypeMismatch
	}
	return answer, r.failure(code, action, errors.New(cmp.Or(answer.Message, response.Status)))
}

// Reach takes being forbidden to see the registry's settings as proof of being logged in.
func (r *registry) Reach(ctx context.Context) error {
	if answer, err := r.call(ctx, "reach", "/config", ""); err != nil && answer.status != http.StatusForbidden {
		return err
	}
	return nil
}

// idOf returns the id of a schema under a subject, where it is first registered if that is allowed.
func (r *registry) idOf(ctx context.Context, subject, schema string, register bool) (uint32, error) {
	action, path := "find", "/subjects/"+url.PathEscape(subject)
	if register {
		action, path = "register", path+"/versions"
	}
	answer, err := r.call(ctx, fmt.Sprintf("%s the schema of subject %q in", action, subject), path, schema)
	if err != nil {
		return 0, err
	}
	return answer.ID, nil
}

// schemaOf returns the schema of an id. Unless the registry says that it has none that
// will do, an error is one of connection, so that no record is skipped on account of it.
func (r *registry) schemaOf(id uint32) (*schema, *sqlerr.Error) {
	r.mu.Lock()
	found, known := r.known[id]
	r.mu.Unlock()
	if known {
		return found.schema, found.err
	}
	found.schema, found.err = r.load(fmt.Sprintf("/schemas/ids/%d", id), fmt.Sprintf("get schema %d from", id), namedTypes{}, map[string]bool{})
	if found.err == nil || found.err.Code != sqlerr.ConnectionFailure {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.known) >= maxRemembered {
			clear(r.known)
		}
		r.known[id] = found
	}
	return found.schema, found.err
}

// load parses the schema at a path, after those that it refers to and that have not been seen.
func (r *registry) load(path, action string, named namedTypes, seen map[string]bool) (*schema, *sqlerr.Error) {
	answer, failed := r.call(context.Background(), action, path, "")
	switch seen[path] = true; {
	case failed != nil && answer.ErrorCode != schemaNotFound:
		return nil, sqlerr.New(sqlerr.ConnectionFailure, "%w", failed)
	case failed != nil:
		return nil, failed
	case cmp.Or(answer.SchemaType, "AVRO") != "AVRO":
		return nil, r.failure(sqlerr.DatatypeMismatch, action, fmt.Errorf("it is %s, not Avro", answer.SchemaType))
	case len(seen) > maxReferences:
		return nil, r.failure(sqlerr.ProgramLimitExceeded, action, fmt.Errorf("it refers to more than %d others", maxReferences))
	}
	for _, reference := range answer.References {
		if other := fmt.Sprintf("/subjects/%s/versions/%d", url.PathEscape(reference.Subject), reference.Version); !seen[other] {
			if _, failed := r.load(other, action, named, seen); failed != nil {
				return nil, failed
			}
		}
	}
	s, err := named.parse(answer.Schema)
	if err != nil {
		return nil, r.failure(sqlerr.DataException, action, err)
	}
	return s, nil
}
