// Package e2e tests the built server from outside, as its users meet it.
//
// TestSQL runs every .slt file under ../testdata, each on a new server, once with
// one worker and once with three. To run one file, or rewrite its results:
//
//	go test ./e2e -run TestSQL/spec/emit
//	go test ./e2e -run TestSQL/spec/emit -update
//
// A file's records are separated by blank lines, and may begin with # comments:
//
//	statement ok                    then the SQL
//	statement error [SQLSTATE]      then the SQL
//	query [rowsort] [eventually]    then the SQL, a line "----" and the rows
//	file NAME                       then the lines of a file in the server's directory
//	restart                         kills the server and starts it again
//
// A row is its values joined by a space, with NULL and (empty) for those two;
// runs of white space are equal. With rowsort the order of rows does not matter.
// With eventually the query is repeated for some seconds, until it is right.
//
// TestDocs runs the examples of README.md and of the pages under ../docs, each page
// on a new server. -update rewrites their output. These fenced blocks count:
//
//	```sql run              statements, each ending a line with a semicolon
//	```csv file=NAME        a file in the server's directory, in any language
//
// The comments right after a statement are its output: a table, "(no rows)" or
// "ERROR: " and the message. A comment after a blank line is prose. A query is
// repeated for some seconds, until it gives what the page shows.
package e2e
