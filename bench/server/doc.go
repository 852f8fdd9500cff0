// Package server measures the built server through the wire, beside PostgreSQL where that has
// the same job. Each benchmark reports its own metrics, so run them once:
//
//	go test ./bench/server -run '^$' -bench . -benchtime 1x
package server
