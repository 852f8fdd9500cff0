package console

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

const password = "open sesame"

func TestMain(m *testing.M) { testserver.Main(m) }

// site is a server with its HTTP port.
type site struct {
	*testserver.Server
	t   *testing.T
	url string
}

func start(t *testing.T, auth string, flags ...string) *site {
	server := testserver.New(t, append(flags, "--http", "127.0.0.1:0")...)
	server.Auth, server.Env = auth, []string{"STREAMSQL_PASSWORD=" + password}
	server.Start()
	return &site{Server: server, t: t, url: server.HTTP()}
}

// send makes a request, which is a POST if it has a body. Headers are "Name: value".
func (s *site) send(path, body string, headers ...string) (int, io.Reader) {
	s.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); name {
		case "Host":
			request.Host = value
		case "Basic":
			user, secret, _ := strings.Cut(value, ":")
			request.SetBasicAuth(user, secret)
		default:
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, response.Body
}

// expect returns the body of a response that must have the status.
func (s *site) expect(status int, path, body string, headers ...string) string {
	s.t.Helper()
	got, reader := s.send(path, body, headers...)
	text, err := io.ReadAll(reader)
	if got != status || err != nil {
		s.t.Fatalf("%s %q: wanted status %d, got %d, %v: %s", path, headers, status, got, err, text)
	}
	return string(text)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string can always be encoded.
	return string(quoted)
}

// page is a login.
type page struct {
	*site
	authorization string
}

func (s *site) signIn(user, secret string) *page {
	s.t.Helper()
	var login struct{ Token string }
	if err := json.Unmarshal([]byte(s.expect(200, "/api/sign-in", `{"user":`+quote(user)+`,"password":`+quote(secret)+`}`)), &login); err != nil {
		s.t.Fatal(err)
	}
	return &page{s, "Authorization: Bearer " + login.Token}
}

// run returns the response to some SQL, which must hold each of the wanted pieces.
func (p *page) run(sql string, wanted ...string) string {
	p.t.Helper()
	response := p.expect(200, "/api/query", `{"sql":`+quote(sql)+`}`, p.authorization)
	if len(wanted) == 0 && strings.Contains(response, `{"error"`) {
		p.t.Fatalf("%s\ngave %s", sql, response)
	}
	expectPieces(p.t, response, wanted...)
	return response
}

// follow starts a live query, and returns a function that reads up to a line which holds some text.
func (p *page) follow(sql string) (await func(text string)) {
	_, body := p.send("/api/query", `{"live":true,"sql":`+quote(sql)+`}`, p.authorization)
	lines := bufio.NewScanner(body)
	return func(text string) {
		p.t.Helper()
		var read string
		for !strings.Contains(read, text) {
			if !lines.Scan() {
				p.t.Fatalf("wanted %s, got %s", text, read)
			}
			read += lines.Text() + "\n"
		}
	}
}

func expectPieces(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("wanted %s in:\n%s", piece, text)
		}
	}
}
