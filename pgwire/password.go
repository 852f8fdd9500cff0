package pgwire

import (
	"crypto/subtle"

	"streamsql/internal/sqlerr"
)

// CheckPassword is the login of a client that gives its password itself, as one over HTTP does.
func (s *Server) CheckPassword(user, password string) error {
	wanted := s.verifier(user)
	given, err := deriveVerifier(password, wanted.KeyFactors)
	if err != nil || subtle.ConstantTimeCompare(given.StoredKey, wanted.StoredKey) != 1 {
		return wrongPassword(user)
	}
	return nil
}

func wrongPassword(user string) error {
	return sqlerr.New(sqlerr.InvalidPassword, "password authentication failed for user %q", user)
}
