package console

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"streamsql/internal/sqlerr"
)

var (
	errNotLocal = sqlerr.New(sqlerr.InsufficientPrivilege, "with --auth trust the console serves only its own machine").
			WithHint("Open it there as localhost or 127.0.0.1, or start the server with --auth scram.")
	errUnprotected = sqlerr.New(sqlerr.InsufficientPrivilege, "without TLS the console serves only its own machine").
			WithHint("Use https, or open it as localhost or 127.0.0.1, on that machine or through an SSH tunnel.")
	errOtherSite = sqlerr.New(sqlerr.InsufficientPrivilege, "another site's page cannot make this request")
	errNoLogin   = sqlerr.New(sqlerr.InvalidAuthorization, "not signed in")
)

func clientAddress(r *http.Request) *net.TCPAddr {
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // What is not an address is not loopback.
	return net.TCPAddrFromAddrPort(address)
}

// isLocal reports whether a request comes from this machine, and names it in a way that no DNS server
// decides. A page whose own name has been pointed at this machine still sends that name.
func isLocal(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	return clientAddress(r).IP.IsLoopback() && (strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback())
}

// checkProtected returns an error unless a login may cross the request's connection.
func (c *Console) checkProtected(r *http.Request) error {
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case site == "cross-site" || site == "same-site":
		return errOtherSite
	case isLocal(r):
		return nil
	case c.CheckPassword == nil:
		return errNotLocal
	case r.TLS == nil:
		return errUnprotected
	}
	return nil
}

func (c *Console) protected(next endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := c.checkProtected(r); err != nil {
			return err
		}
		return next(w, r)
	}
}

// page serves the page's files, which hold nothing private. It sends a remote browser to TLS.
// Where there is none, the page learns so from its first request, and asks for no password.
func (c *Console) page(files http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if c.TLS && r.TLS == nil && !isLocal(r) {
			http.Redirect(w, r, (&url.URL{Scheme: "https", Host: r.Host, Path: "/"}).String(), http.StatusTemporaryRedirect)
			return
		}
		files.ServeHTTP(w, r)
	}
}

// authenticate returns who the client is.
func (c *Console) authenticate(r *http.Request, user, password string) (string, error) {
	if c.CheckPassword == nil {
		return cmp.Or(user, c.DefaultUser), nil
	}
	err := c.CheckPassword(user, password)
	if err != nil {
		c.Log.Warn("refused an HTTP login", "client", r.RemoteAddr, "error", err)
	}
	return user, err
}

// withBasicLogin calls use with a session of the user that HTTP's basic authentication names.
func (c *Console) withBasicLogin(w http.ResponseWriter, r *http.Request, use func(*connection) error) error {
	if err := c.checkProtected(r); err != nil {
		return err
	}
	user, password, given := r.BasicAuth()
	err := error(errNoLogin)
	if given || c.CheckPassword == nil {
		user, err = c.authenticate(r, user, password)
	}
	if err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="streamsql", charset="UTF-8"`)
		return err
	}
	conn, err := c.conns.connectOwn(r, user, "streamsql http")
	if err != nil {
		return err
	}
	defer conn.close()
	return use(conn)
}

// forSuperuser guards a handler that reveals the whole process.
func (c *Console) forSuperuser(next http.HandlerFunc) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := c.withBasicLogin(w, r, func(conn *connection) error {
			rows, err := conn.read(r.Context(), "SHOW is_superuser")
			if err == nil && rows[0][0] != "on" {
				return sqlerr.New(sqlerr.InsufficientPrivilege, "only a superuser may read profiles")
			}
			return err
		})
		if err == nil {
			next(w, r)
		}
		return err
	}
}
