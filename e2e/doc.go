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
package e2e
