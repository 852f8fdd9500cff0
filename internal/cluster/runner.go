package cluster

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"

	"streamsql/internal/sqlerr"
)

// runnerSource holds, under runner, all of the jar but its classes.
//
//go:embed runner
var runnerSource embed.FS

// runnerName differs between versions of the runner, which may share a cluster.
var runnerName = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, name := range javaFiles() {
		text, _ := runnerSource.ReadFile(name) // It is there.
		hash.Write(text)
	}
	return fmt.Sprintf("streamsql-runner-%.8x.jar", hash.Sum(nil))
})

func javaFiles() []string {
	names, _ := fs.Glob(runnerSource, "runner/*.java") // The pattern is valid.
	return names
}

// runner returns the cluster's ID for the runner's jar, which it builds and sends if the cluster lacks it.
func (c *Cluster) runner(ctx context.Context) (string, error) {
	c.uploading.Lock()
	defer c.uploading.Unlock()
	list, err := call[struct{ Files []struct{ ID, Name string } }](ctx, c.config.URL, get("/jars"))
	if err != nil {
		return "", err
	}
	for _, file := range list.Files {
		if file.Name == runnerName() {
			return file.ID, nil
		}
	}
	jar, err := c.config.Build(ctx)
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("jarfile", runnerName())
	if err == nil {
		_, err = part.Write(jar)
	}
	if err := errors.Join(err, form.Close()); err != nil {
		return "", err
	}
	sent, err := call[struct{ Filename string }](ctx, c.config.URL, request{
		method: http.MethodPost, path: "/jars/upload", contentType: form.FormDataContentType(), body: body.Bytes(), timeout: requestTimeout,
	})
	return path.Base(sent.Filename), err
}

// BuildRunner compiles the runner with the javac on PATH, against the jars in a Flink's lib, and returns its jar.
func BuildRunner(ctx context.Context, flinkHome string) ([]byte, error) {
	failed := func(cause string) error {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot build the runner for the Flink cluster: %s", cause).
			WithHint("Start the server with a JDK's javac on PATH, and with --flink-home.")
	}
	if flinkHome == "" {
		return nil, failed("Flink's jars are not known")
	}
	dir, err := os.MkdirTemp("", "streamsql-runner")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, runnerSource); err != nil {
		return nil, err
	}
	args := []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "--release", "11", "-cp", filepath.Join(flinkHome, "lib", "*")}
	for _, name := range javaFiles() {
		args = append(args, filepath.Join(dir, name))
	}
	if output, err := exec.CommandContext(ctx, "javac", args...).CombinedOutput(); err != nil {
		return nil, failed(fmt.Sprintf("%v %.500s", err, output))
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	err = errors.Join(archive.AddFS(os.DirFS(filepath.Join(dir, "runner"))), archive.Close())
	return jar.Bytes(), err
}
