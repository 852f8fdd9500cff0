package sqldb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"streamsql/connectors"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// ConnectTimeout bounds the making of a connection.
const ConnectTimeout = 10 * time.Second

// The values of ssl-mode.
const (
	sslDisable = "disable"
	sslPrefer  = "prefer"
	sslRequire = "require"
	sslVerify  = "verify-full"
)

// sslModes has the safest last.
var sslModes = []string{sslDisable, sslPrefer, sslRequire, sslVerify}

var (
	urlOption = option.String("url", "The server and database, as in `jdbc:postgresql://host:5432/db` or `mysql://host/db`. It takes the place of the next three.")
	hostname  = option.String("hostname", "The server's host.")
	port      = option.Int("port", "The server's port. Unset, it is 5432 for PostgreSQL and 3306 for MySQL.", 1, 65535)
	database  = option.String("database-name", "The database.")
	schema    = option.String("schema-name", "The table's schema in PostgreSQL. Unset, it is the part of `table-name` before a dot, or else the search path decides.")
	tableName = option.String("table-name", "The table, spelled as the database stores its name.").Required()
	username  = option.String("username", "The user.")
	password  = option.String("password", "The user's password.").Secret()
	sslMode   = option.Enum("ssl-mode", "Whether to use TLS. Only `verify-full` checks the server's certificate.", sslModes...).Default(sslPrefer)
	sslRoots  = option.String("ssl-root-cert", "A PEM file of the authorities that `verify-full` trusts. Unset, they are the system's.")

	// AddressOptions say where a table is.
	AddressOptions = option.Set{urlOption, hostname, port, database, schema, tableName, username, password, sslMode, sslRoots}
)

// urlModes has what the TLS parameters of PostgreSQL's and MySQL's URLs mean.
var urlModes = map[string]string{
	"sslmode=disable": sslDisable, "sslmode=disabled": sslDisable, "ssl=false": sslDisable, "usessl=false": sslDisable,
	"sslmode=prefer": sslPrefer, "sslmode=preferred": sslPrefer,
	"sslmode=require": sslRequire, "sslmode=required": sslRequire, "usessl=true": sslRequire,
	"sslmode=verify-full": sslVerify, "sslmode=verify_identity": sslVerify, "ssl=true": sslVerify,
}

// Address is where a table is, and how to log in.
type Address struct {
	Host     string
	Port     int
	Database string
	// Schema may be empty.
	Schema, Table  string
	User, Password string

	sslMode, sslRoots string
}

// Server names the server for a person.
func (a Address) Server() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// SSL returns the value of ssl-mode, and the file of the authorities if there is one.
func (a Address) SSL() (mode, roots string) { return a.sslMode, a.sslRoots }

// Locate reads a table's checked options. It returns which of some dialects they mean, and a
// notice for each part of the URL that has no effect.
func Locate(t connectors.Table, dialects ...Dialect) (d Dialect, a Address, notices []string, err error) {
	o := t.Options
	d, a = dialects[0], Address{
		Host: hostname.Get(o), Port: int(port.Get(o)), Database: database.Get(o), Schema: schema.Get(o), Table: tableName.Get(o),
		User: username.Get(o), Password: password.Get(o), sslMode: sslMode.Get(o), sslRoots: sslRoots.Get(o),
	}
	if before, after, dotted := strings.Cut(a.Table, "."); dotted && a.Schema == "" {
		a.Schema, a.Table = before, after
	}
	switch {
	case urlOption.IsSet(o) && (hostname.IsSet(o) || port.IsSet(o) || database.IsSet(o)):
		err = urlOption.Invalid("it cannot be given with 'hostname', 'port' or 'database-name'")
	case urlOption.IsSet(o):
		d, notices, err = a.readURL(o, dialects)
	case len(dialects) > 1:
		err = errMissing("url")
	}
	switch {
	case err != nil:
	case a.Host == "":
		err = errMissing("hostname").WithHint("Give 'hostname' and 'database-name', or 'url'.")
	case strings.ContainsAny(a.Host, "/,"):
		err = sqlerr.Unsupported("a socket's path or a list of hosts as the server of %q", t.Name).WithHint("Give one host's name or address.")
	case a.Database == "":
		err = errMissing("database-name").WithHint("Give it as an option, or as the path of 'url'.")
	case a.User == "":
		err = errMissing("username")
	case a.sslRoots != "" && a.sslMode != sslVerify:
		err = sslRoots.Invalid("it needs 'ssl-mode' = '%s'", sslVerify)
	}
	if err != nil {
		return nil, a, nil, err
	}
	if a.Port = cmp.Or(a.Port, d.Port()); a.sslRoots != "" && !filepath.IsAbs(a.sslRoots) {
		a.sslRoots = filepath.Join(t.Dir, a.sslRoots)
	}
	return d, a, notices, nil
}

func errMissing(key string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "option %q is required", key)
}

// readURL fills in what the options have left open. No error quotes the URL, which may hold a password.
func (a *Address) readURL(o option.Values, dialects []Dialect) (_ Dialect, notices []string, _ error) {
	malformed := sqlerr.New(sqlerr.InvalidParameterValue, `option "url" is not a URL of a database that this connector takes`).
		WithHint("Write it as jdbc:%s://host:%d/database.", dialects[0].Schemes()[0], dialects[0].Port())
	u, err := url.Parse(strings.TrimPrefix(urlOption.Get(o), "jdbc:"))
	if err != nil {
		return nil, nil, malformed
	}
	i := slices.IndexFunc(dialects, func(d Dialect) bool { return slices.Contains(d.Schemes(), u.Scheme) })
	number, badPort := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16)
	parameters, badQuery := url.ParseQuery(u.RawQuery)
	if i < 0 || badPort != nil || badQuery != nil {
		return nil, nil, malformed
	}
	secret, _ := u.User.Password()
	a.Host, a.Port, a.Database = u.Hostname(), int(number), strings.TrimPrefix(u.Path, "/")
	a.User, a.Password = cmp.Or(a.User, u.User.Username()), cmp.Or(a.Password, secret)
	// Of the modes that the parameters ask for, the safest holds.
	asked := -1
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		key, value := strings.ToLower(name), parameters.Get(name)
		switch mode := urlModes[key+"="+strings.ToLower(value)]; {
		case key == "user":
			a.User = cmp.Or(a.User, value)
		case key == "password":
			a.Password = cmp.Or(a.Password, value)
		case key == "currentschema":
			a.Schema = cmp.Or(a.Schema, value)
		case key == "sslrootcert":
			a.sslRoots = cmp.Or(a.sslRoots, value)
		case mode != "" && !sslMode.IsSet(o):
			asked = max(asked, slices.Index(sslModes, mode))
			a.sslMode = sslModes[asked]
		case mode != "" && mode == a.sslMode:
		case strings.Contains(key, "ssl") || strings.Contains(key, "tls") || strings.Contains(key, "cert"):
			return nil, nil, sqlerr.Unsupported("this value of the URL's parameter %q", name).WithHint("Use only the options 'ssl-mode' and 'ssl-root-cert'.")
		default:
			notices = append(notices, "the URL's parameter "+strconv.Quote(name)+" has no effect")
		}
	}
	return dialects[i], notices, nil
}

// TLS returns the configurations to try, in order. A nil one is for a connection in the clear.
func (a Address) TLS() ([]*tls.Config, error) {
	config := &tls.Config{ServerName: a.Host, InsecureSkipVerify: a.sslMode != sslVerify}
	switch {
	case a.sslMode == sslDisable:
		return []*tls.Config{nil}, nil
	case a.sslMode == sslPrefer:
		return []*tls.Config{config, nil}, nil
	case a.sslRoots != "":
		text, err := os.ReadFile(a.sslRoots)
		if err != nil {
			return nil, sslRoots.Invalid("%v", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, sslRoots.Invalid("the file holds no certificate")
		}
	}
	return []*tls.Config{config}, nil
}
