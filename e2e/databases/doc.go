// Package databases tests the connectors of PostgreSQL and MySQL through the wire, against servers of its own.
package databases
