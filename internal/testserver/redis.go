package testserver

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// RedisPassword is that of the default user of a [Redis].
const RedisPassword = "open-sesame"

var redisReadyLine = regexp.MustCompile(`Ready to accept connections`)

// Redis is a private Redis that keeps every acknowledged write when its process is killed.
type Redis struct {
	restartable
	Host, Port string
}

// StartRedis starts the redis-server on PATH, or skips the test if there is none.
func StartRedis(t testing.TB) *Redis {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Skip("this test needs Redis, and redis-server is not on PATH")
	}
	dir, address := t.TempDir(), freeAddress(t)
	r := &Redis{Host: address.IP.String(), Port: strconv.Itoa(address.Port)}
	r.restartable = restartable{Address: address.String(), t: t, ready: redisReadyLine, crash: syscall.SIGKILL, command: func() *exec.Cmd {
		return exec.Command("redis-server", "--bind", r.Host, "--port", r.Port, "--dir", dir, "--requirepass", RedisPassword,
			"--save", "", "--appendonly", "yes", "--appendfsync", "no")
	}}
	r.Start()
	return r
}

// Do runs a command with redis-cli, and returns the lines that it prints.
func (r *Redis) Do(command ...string) []string {
	r.t.Helper()
	args := append([]string{"-h", r.Host, "-p", r.Port, "-a", RedisPassword, "--no-auth-warning", "--raw"}, command...)
	output, err := exec.Command("redis-cli", args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("redis-cli: %v\n%s", err, output)
	}
	return strings.FieldsFunc(string(output), func(c rune) bool { return c == '\n' })
}

// ServeTLS opens a second port, which demands of clients the certificate that it shows. The file has that and its key.
func (r *Redis) ServeTLS(certificate string) (port string) {
	r.t.Helper()
	port = strconv.Itoa(freeAddress(r.t).Port)
	for _, setting := range [][2]string{{"tls-cert-file", certificate}, {"tls-key-file", certificate}, {"tls-ca-cert-file", certificate}, {"tls-port", port}} {
		if answer := r.Do("CONFIG", "SET", setting[0], setting[1])[0]; strings.Contains(answer, "Unknown option") {
			r.t.Skip("this test needs a Redis that was built with TLS")
		} else if answer != "OK" {
			r.t.Fatal(answer)
		}
	}
	return port
}
