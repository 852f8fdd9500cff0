// Package changecost measures what one changed row costs each family of operators,
// over a small table and a large one. The two figures should be about the same.
//
//	go test ./bench/changecost -bench . -benchtime 300x
//
// An operation is one UPDATE through the wire, which returns once it is durable and
// in the view. The family "none" has no view, and shows that fixed part.
package changecost
