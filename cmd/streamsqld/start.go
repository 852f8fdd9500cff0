package main

import (
	"context"
	"fmt"
	"net"

	"streamsql/internal/session"
	"streamsql/internal/startup"
)

// runScripts does what --demo and --init ask for.
func runScripts(ctx context.Context, backend *session.Backend, f *flags) error {
	if f.Demo {
		if err := startup.Demo(ctx, backend); err != nil {
			return err
		}
	}
	if f.Init == "" {
		return nil
	}
	return startup.Init(ctx, backend, f.Init)
}

// greet says where to go next. Web is nil if there is no console.
func greet(f *flags, psql string, web *net.TCPAddr) {
	fmt.Printf("Connect with:\n\n  %s\n\n", psql)
	if f.Demo {
		fmt.Print("Then watch the auction:\n\n  SELECT * FROM demo.hot_items ORDER BY bids DESC \\watch 1\n\n")
	}
	if web != nil {
		scheme, address := "https", *web
		if address.IP.IsUnspecified() {
			address.IP = net.IPv4(127, 0, 0, 1)
		}
		if address.IP.IsLoopback() {
			scheme = "http"
		}
		fmt.Printf("The console is at %s://%s/\n\n", scheme, &address)
	}
}
