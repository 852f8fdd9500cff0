package redact

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"streamsql/internal/sqlerr"
)

func TestParametersOfAURL(t *testing.T) {
	const want = "https://h/?secret_key=********&credentials=********&tokens=3"
	if got := Text("https://h/?secret_key=abc&credentials=def&tokens=3"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestScrubber(t *testing.T) {
	var s Scrubber
	s.Add(`a "whole" secret`)
	s.AddOption("url", "postgres://ann:p%40ss-word@host/db?sslpassword=in-query")
	s.AddOption("properties.sasl.jaas.config", `Module required username="ann" password="in jaas";`)
	s.AddOption("topic", "orders")
	message := fmt.Sprintf("%q p%%40ss-word p@ss-word in-query, in jaas: orders of ann", `a "whole" secret`)
	const want = `"********" ******** ******** ********, ********: orders of ann`

	got := sqlerr.From(s.Error(sqlerr.New(sqlerr.ConnectionFailure, "%s", message).WithHint("%s", message)))
	if got.Code != sqlerr.ConnectionFailure || got.Message != want || got.Hint != want {
		t.Errorf("the error is %+v", *got)
	}
	if !errors.Is(s.Error(io.EOF), io.EOF) {
		t.Error("an error without a password was replaced")
	}
	var logged strings.Builder
	s.Log(slog.New(slog.NewTextHandler(&logged, nil))).With("a", "in-query").Warn("in-query", "error", errors.New("in-query"))
	if strings.Count(logged.String(), "********") != 3 {
		t.Errorf("the log has %s", &logged)
	}
}
