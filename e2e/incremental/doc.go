// Package incremental tests that materialized views stay right as their tables change.
//
// After each change, a view must equal a plain SELECT of its query, the replay of
// its changelog, and PostgreSQL's answer if initdb is on PATH.
//
// TestTPCH does so for the 22 queries of TPC-H. TestRandom makes up queries, changes,
// worker counts and restarts from a seed, which is the name of the subtest. It
// shrinks what fails to a short script. For a long run, or to repeat one seed:
//
//	go test ./e2e/incremental -run TestRandom -timeout 0 -seeds 2000
//	go test ./e2e/incremental -run TestRandom -seed 1234 -seeds 1
package incremental
