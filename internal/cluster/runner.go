package cluster

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"streamsql/internal/sqlerr"
)

//go:embed Runner.java
var runnerSource []byte

// runnerName differs between versions of the runner, which may share a cluster.
var runnerName = fmt.Sprintf("streamsql-runner-%.8x.jar", sha256.Sum256(runnerSource))

// runner returns the cluster's ID for the runner's jar, which it builds and sends if the cluster lacks it.
func (c *Cluster) runner(ctx context.Context) (string, error) {
	c.uploading.Lock()
	defer c.uploading.Unlock()
	list, err := call[struct{ Files []struct{ ID, Name string } }](ctx, c.config.URL, get("/jars"))
	if err != nil {
		return "", err
	}
	for _, file := range list.Files {
		if file.Name == runnerName {
			return file.ID, nil
		}
	}
	jar, err := c.config.Build(ctx)
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("jarfile", runnerName)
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
	source := filepath.Join(dir, "Runner.java")
	if err := os.WriteFile(source, runnerSource, 0o600); err != nil {
		return nil, err
	}
	javac := exec.CommandContext(ctx, "javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "--release", "11", "-cp", filepath.Join(flinkHome, "lib", "*"), source)
	if output, err := javac.CombinedOutput(); err != nil {
		return nil, failed(fmt.Sprintf("%v %.500s", err, output))
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	manifest, err := archive.Create("META-INF/MANIFEST.MF")
	if err == nil {
		_, err = manifest.Write([]byte("Manifest-Version: 1.0\nMain-Class: Runner\n"))
	}
	err = errors.Join(err, archive.AddFS(os.DirFS(dir)), archive.Close())
	return jar.Bytes(), err
}
