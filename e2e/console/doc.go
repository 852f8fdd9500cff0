// Package console tests the HTTP port, in a browser too, and what the server runs at its start.
package console
