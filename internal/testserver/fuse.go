package testserver

import (
	"net"
	"sync"
)

// Fuse breaks the connections of a server that runs within a test. The zero value is whole.
type Fuse struct {
	mu    sync.Mutex
	conns []net.Conn
	blown bool
}

// Listen is [net.Listen], for connections that the fuse can break.
func (f *Fuse) Listen(network, address string) (net.Listener, error) {
	l, err := net.Listen(network, address)
	return fusedListener{l, f}, err
}

// Break closes every connection. New ones are taken.
func (f *Fuse) Break() { f.set(false) }

// Blow closes every connection, and new ones too until the next Break.
func (f *Fuse) Blow() { f.set(true) }

func (f *Fuse) set(blown bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, conn := range f.conns {
		_ = conn.Close() // It may be closed already.
	}
	f.conns, f.blown = nil, blown
}

func (f *Fuse) admit(conn net.Conn) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns = append(f.conns, conn)
	return !f.blown
}

type fusedListener struct {
	net.Listener
	fuse *Fuse
}

func (l fusedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.fuse.admit(conn) {
			return conn, err
		}
		_ = conn.Close() // Its client sees that.
	}
}
