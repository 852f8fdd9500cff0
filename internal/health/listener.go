package health

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"time"
)

// tlsHandshake is the first byte of a TLS connection. No HTTP method begins with it.
const tlsHandshake = 0x16

// dualListener takes plain and TLS connections on one port, so that probes need no certificate.
type dualListener struct {
	net.Listener
	secure   func() *tls.Config
	accepted chan acceptance
	open     context.Context
	close    context.CancelFunc
}

type acceptance struct {
	conn net.Conn
	err  error
}

func newDualListener(inner net.Listener, secure func() *tls.Config) *dualListener {
	l := &dualListener{Listener: inner, secure: secure, accepted: make(chan acceptance)}
	l.open, l.close = context.WithCancel(context.Background())
	go func() {
		for l.open.Err() == nil {
			if conn, err := inner.Accept(); err != nil {
				l.offer(acceptance{err: err})
			} else {
				go l.classify(conn) // A silent client must not hold up the next.
			}
		}
	}()
	return l
}

func (l *dualListener) classify(socket net.Conn) {
	buffered := bufferedConn{socket, bufio.NewReaderSize(socket, 16)}
	_ = socket.SetReadDeadline(time.Now().Add(clientTimeout)) // If it fails, so does the read.
	first, err := buffered.reader.Peek(1)
	var conn net.Conn
	if err == nil && first[0] != tlsHandshake {
		conn = buffered
	} else if err == nil {
		if config := l.secure(); config != nil {
			conn = tls.Server(buffered, config)
		}
	}
	if conn == nil || !l.offer(acceptance{conn: conn}) {
		_ = socket.Close()
	}
}

func (l *dualListener) offer(a acceptance) bool {
	select {
	case l.accepted <- a:
		return true
	case <-l.open.Done():
		return false
	}
}

func (l *dualListener) Accept() (net.Conn, error) {
	select {
	case a := <-l.accepted:
		return a.conn, a.err
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *dualListener) Close() error {
	l.close()
	return l.Listener.Close()
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
