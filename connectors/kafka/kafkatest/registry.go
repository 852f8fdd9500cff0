package kafkatest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

// Registry is a schema registry that knows the user "app" with the password "hunter2".
type Registry struct {
	URL string
	// Down makes it answer 503.
	Down atomic.Bool

	mu      sync.Mutex
	schemas []Schema
}

// Schema is one that is registered. Each subject has a single version.
type Schema struct {
	Subject    string      `json:"subject"`
	Schema     string      `json:"schema"`
	References []Reference `json:"references,omitempty"`
}

// Reference names another schema.
type Reference struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// Add registers a schema, and returns its id.
func (r *Registry) Add(s Schema) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schemas = append(r.schemas, s)
	return len(r.schemas)
}

// Find returns the first schema of a subject, with an id of 0 if there is none.
func (r *Registry) Find(subject string) (s Schema, id int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id = 1 + slices.IndexFunc(r.schemas, func(s Schema) bool { return s.Subject == subject }); id > 0 {
		s = r.schemas[id-1]
	}
	return s, id
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client sees a failure.
}

func refuse(w http.ResponseWriter, code int, message string) {
	answer(w, code/100, map[string]any{"error_code": code, "message": message})
}

// StartRegistry returns an empty registry.
func StartRegistry(tb testing.TB) *Registry {
	r, routes := &Registry{}, http.NewServeMux()
	routes.HandleFunc("GET /config", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, map[string]string{"compatibilityLevel": "BACKWARD"})
	})
	routes.HandleFunc("GET /schemas/ids/{id}", r.byID)
	routes.HandleFunc("GET /subjects/{subject}/versions/1", func(w http.ResponseWriter, request *http.Request) {
		s, _ := r.Find(request.PathValue("subject"))
		answer(w, http.StatusOK, s)
	})
	routes.HandleFunc("POST /subjects/{subject}", func(w http.ResponseWriter, request *http.Request) { r.post(w, request, false) })
	routes.HandleFunc("POST /subjects/{subject}/versions", func(w http.ResponseWriter, request *http.Request) { r.post(w, request, true) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch user, password, _ := request.BasicAuth(); {
		case r.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case user != "app" || password != "hunter2":
			refuse(w, 40101, "Unauthorized")
		default:
			routes.ServeHTTP(w, request)
		}
	}))
	tb.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Registry) byID(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id, _ := strconv.Atoi(request.PathValue("id")); id < 1 || id > len(r.schemas) {
		refuse(w, 40403, "Schema not found")
	} else {
		answer(w, http.StatusOK, r.schemas[id-1])
	}
}

func (r *Registry) post(w http.ResponseWriter, request *http.Request, register bool) {
	posted := Schema{Subject: request.PathValue("subject")}
	err := json.NewDecoder(request.Body).Decode(&posted)
	switch known, id := r.Find(posted.Subject); {
	case err != nil:
		refuse(w, 42201, "Invalid schema")
	case known.Schema == posted.Schema:
		answer(w, http.StatusOK, map[string]int{"id": id})
	case !register:
		refuse(w, 40403, "Schema not found")
	case id > 0:
		refuse(w, 40901, "Schema being registered is incompatible with an earlier schema")
	default:
		answer(w, http.StatusOK, map[string]int{"id": r.Add(posted)})
	}
}
