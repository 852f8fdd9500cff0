package login

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

var (
	verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$([1-9]\d{0,5}):([^$:]+)\$([^$:]+):([^$:]+)$`)
	md5Form      = regexp.MustCompile(`^md5[0-9a-f]{32}$`)
)

// Encrypt returns a password's verifier in PostgreSQL's form. A password that has
// that form already, as psql's \password sends it, is kept as it is.
func Encrypt(password string) (string, error) {
	if _, ok := parseVerifier(password); ok {
		return password, nil
	}
	if strings.HasPrefix(password, "SCRAM-SHA-256$") {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "the SCRAM-SHA-256 verifier is malformed, or has a million iterations or more")
	}
	if md5Form.MatchString(password) {
		return "", sqlerr.Unsupported("an MD5 password").WithHint("Give the password itself, or its SCRAM-SHA-256 verifier.")
	}
	v, err := pgwire.NewVerifier(password)
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", v.Iters, encode([]byte(v.Salt)), encode(v.StoredKey), encode(v.ServerKey)), err
}

func parseVerifier(text string) (v pgwire.Verifier, ok bool) {
	match := verifierForm.FindStringSubmatch(text)
	if match == nil {
		return v, false
	}
	var parts [3][]byte
	for i := range parts {
		var err error
		if parts[i], err = base64.StdEncoding.DecodeString(match[2+i]); err != nil {
			return v, false
		}
	}
	v.Iters, _ = strconv.Atoi(match[1]) // The pattern allows nothing else.
	v.Salt, v.StoredKey, v.ServerKey = string(parts[0]), parts[1], parts[2]
	return v, len(v.StoredKey) == sha256.Size && len(v.ServerKey) == sha256.Size
}
