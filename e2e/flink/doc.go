// Package flink tests the jobs that have engine = 'flink', through the wire.
package flink
