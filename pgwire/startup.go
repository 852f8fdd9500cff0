package pgwire

import (
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// The codes that a startup packet may carry in place of a protocol version.
const (
	cancelRequestCode = 1234<<16 | 5678
	sslRequestCode    = 1234<<16 | 5679
	gssRequestCode    = 1234<<16 | 5680
)

// The sizes of the secret in a cancel request, before protocol 3.2 and since.
const (
	shortSecretSize = 4
	longSecretSize  = 32
)

// extensionPrefix begins the name of a startup parameter that asks for a protocol extension.
const extensionPrefix = "_pq_."

// login reads the startup message and authenticates its user.
func (c *conn) login() (map[string]string, error) {
	limit := c.server.config.LoginTimeout
	timeout := time.AfterFunc(limit, func() {
		c.Terminate(sqlerr.New(sqlerr.QueryCanceled, "canceling authentication due to timeout").
			WithDetail("A client has %s to log in.", limit))
	})
	defer timeout.Stop()

	version, body, err := c.readStartupMessage()
	if err != nil {
		return nil, err
	}
	if version>>16 != 3 {
		return nil, sqlerr.Unsupported("frontend protocol %d.%d", version>>16, version&0xffff).
			WithHint("The server supports 3.0 to 3.2.")
	}
	parameters, err := startupParameters(body)
	if err != nil {
		return nil, err
	}
	if err := c.checkProtected(); err != nil {
		return nil, err
	}
	c.negotiate(version, parameters)

	if c.server.config.Verifier != nil {
		if err := c.authenticate(parameters["user"]); err != nil {
			return nil, err
		}
	}
	c.out.send(&pgproto3.AuthenticationOk{})
	return parameters, nil
}

// readStartupMessage answers a request for each kind of encryption once. It serves a cancel
// request, after which the connection is over.
func (c *conn) readStartupMessage() (version uint32, rest []byte, err error) {
	if err := c.startDirectTLS(); err != nil {
		return 0, nil, err
	}
	var declined []uint32
	for {
		if err := c.in.readLength(); err != nil {
			return 0, nil, err
		}
		packet, err := c.in.body()
		if err != nil {
			return 0, nil, err
		}
		if len(packet) < 4 {
			return 0, nil, protocolViolation("invalid length of startup packet")
		}
		switch code := binary.BigEndian.Uint32(packet); {
		case code == cancelRequestCode:
			var request pgproto3.CancelRequest
			if request.Decode(packet) == nil {
				c.server.cancelStatement(request.ProcessID, request.SecretKey)
			}
			return 0, nil, io.EOF
		case code == sslRequestCode && c.tls == nil && c.server.config.Certificate != nil:
			if err := c.acceptTLS(); err != nil {
				return 0, nil, err
			}
		case (code == sslRequestCode || code == gssRequestCode) && c.tls == nil && !slices.Contains(declined, code):
			declined = append(declined, code)
			if _, err := c.socket.Write([]byte{'N'}); err != nil {
				return 0, nil, err
			}
		default:
			return code, packet[4:], nil
		}
	}
}

// negotiate settles the protocol version, and takes requests for extensions out of parameters.
func (c *conn) negotiate(requested uint32, parameters map[string]string) {
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if strings.HasPrefix(name, extensionPrefix) {
			extensions = append(extensions, name)
			delete(parameters, name)
		}
	}
	version := min(requested, pgproto3.ProtocolVersion32)
	if version != requested || len(extensions) > 0 {
		// Whatever the field's name, clients expect the major version in it too.
		c.out.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: version, UnrecognizedOptions: extensions})
	}
	if version == pgproto3.ProtocolVersion32 {
		c.secret = randomBytes(longSecretSize)
	} else {
		c.secret = randomBytes(shortSecretSize)
	}
}

// startupParameters reads the names and values of a startup message. The result
// has a user and a database, and in place of "options" the settings that it holds.
func startupParameters(body []byte) (map[string]string, error) {
	// Every field ends with a NUL, and an empty name ends the list.
	fields := strings.Split(string(body), "\x00")
	end := len(fields) - 2
	if end%2 != 0 || fields[end] != "" || fields[end+1] != "" {
		return nil, protocolViolation("invalid startup packet layout")
	}
	parameters := map[string]string{}
	for pair := range slices.Chunk(fields[:end], 2) {
		for _, field := range pair {
			if err := pgtext.CheckText(unsafecast.Bytes(field)); err != nil {
				return nil, err
			}
		}
		parameters[pair[0]] = pair[1]
	}
	if parameters["user"] == "" {
		return nil, sqlerr.New(sqlerr.InvalidAuthorization, "no user name specified in startup packet")
	}
	parameters["database"] = cmp.Or(parameters["database"], parameters["user"])

	settings, err := parseOptions(parameters["options"])
	if err != nil {
		return nil, err
	}
	delete(parameters, "options")
	for name := range parameters {
		delete(settings, strings.ToLower(name)) // A parameter wins, however it is capitalised.
	}
	maps.Copy(parameters, settings)
	return parameters, nil
}

// parseOptions reads "-c name=value" and "--name=value" switches, and folds the names to lower case.
func parseOptions(options string) (map[string]string, error) {
	settings := map[string]string{}
	words := splitOptions(options)
	for i := 0; i < len(words); i++ {
		word, setting := words[i], ""
		switch {
		case word == "-c" && i+1 < len(words):
			i++
			setting = words[i]
		case strings.HasPrefix(word, "-c"), strings.HasPrefix(word, "--"):
			setting = word[2:]
		}
		name, value, _ := strings.Cut(setting, "=")
		if name == "" || name == setting {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid argument in startup options: %s", cmp.Or(setting, word)).
				WithHint(`Write each setting as "-c name=value".`)
		}
		settings[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = value
	}
	return settings, nil
}

// splitOptions splits at white space, but for that after a backslash.
func splitOptions(options string) []string {
	var words []string
	var word strings.Builder
	endWord := func() {
		if word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	escaped := false
	for _, r := range options {
		switch {
		case !escaped && r == '\\':
			escaped = true
		case !escaped && unicode.IsSpace(r):
			endWord()
		default:
			escaped = false
			word.WriteRune(r)
		}
	}
	endWord()
	return words
}
