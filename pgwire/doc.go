// Package pgwire serves PostgreSQL's protocol, versions 3.0 and 3.2. It knows no
// SQL: a [Server] logs clients in and hands their statements to the [Session]
// that its [Backend] opens.
//
// One goroutine reads a connection's messages, runs them and writes the answers,
// so a short statement costs one read and one write. Messages are those of
// pgproto3, but the framing is done here: the server must look ahead for a Sync,
// stream CopyData, and set aside memory only for bytes that have arrived.
package pgwire
