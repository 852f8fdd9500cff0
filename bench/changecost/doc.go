// Package changecost measures what one changed row costs each family of operators,
// over a small table and a large one. The two figures should be about the same.
//
//	go test ./bench/changecost -bench . -benchtime 300x
//
// An operation is one durable UPDATE through the wire, and a read of one row of the
// view, which waits for the change. The family "baseline" shows the fixed part of that.
package changecost
