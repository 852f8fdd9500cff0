package pgwire

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"streamsql/internal/sqlerr"
)

const (
	scramMechanism  = "SCRAM-SHA-256"
	boundMechanism  = scramMechanism + "-PLUS"
	scramIterations = 4096
	scramSaltSize   = 16
)

// Verifier checks a password by SCRAM-SHA-256, and does not reveal it.
type Verifier = scram.StoredCredentials

// NewVerifier salts and hashes a password.
func NewVerifier(password string) (Verifier, error) {
	return deriveVerifier(password, scram.KeyFactors{Salt: string(randomBytes(scramSaltSize)), Iters: scramIterations})
}

func deriveVerifier(password string, factors scram.KeyFactors) (Verifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients use a password that SASLprep refuses as it is.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return Verifier{}, err
		}
	}
	return client.GetStoredCredentialsWithError(factors)
}

// verifier returns the user's verifier. A user that does not exist gets one that
// no password fits and whose salt never changes, so a client cannot tell.
func (s *Server) verifier(user string) Verifier {
	if verifier, found := s.config.Verifier(user); found {
		return verifier
	}
	salt := hmac.New(sha256.New, s.config.DecoyKey)
	salt.Write([]byte(user))
	return Verifier{
		KeyFactors: scram.KeyFactors{Salt: string(salt.Sum(nil)[:scramSaltSize]), Iters: scramIterations},
		StoredKey:  randomBytes(sha256.Size),
		ServerKey:  randomBytes(sha256.Size),
	}
}

// authenticate runs the SCRAM exchange. The user is that of the startup message:
// clients leave the name inside the exchange empty.
func (c *conn) authenticate(user string) error {
	server, err := scram.SHA256.NewServer(func(string) (Verifier, error) { return c.server.verifier(user), nil })
	if err != nil {
		return sqlerr.From(err)
	}
	conversation, mechanisms := server.NewConversation(), []string{scramMechanism}
	if c.binding.IsSupported() {
		conversation, mechanisms = server.NewConversationWithChannelBinding(c.binding), []string{boundMechanism, scramMechanism}
	}

	var first pgproto3.SASLInitialResponse
	if err := c.challenge(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return err
	}
	if !slices.Contains(mechanisms, first.AuthMechanism) {
		return protocolViolation("client selected an invalid SASL authentication mechanism")
	}
	if bytes.HasPrefix(first.Data, []byte("p=")) != (first.AuthMechanism == boundMechanism) {
		return protocolViolation("the SCRAM message's channel binding does not fit its mechanism")
	}
	salted, err := conversation.Step(string(first.Data))
	if err != nil {
		return protocolViolation("malformed SCRAM message")
	}

	var proof pgproto3.SASLResponse
	if err := c.challenge(&pgproto3.AuthenticationSASLContinue{Data: []byte(salted)}, &proof); err != nil {
		return err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() {
		return wrongPassword(user)
	}
	c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// challenge sends a step of the exchange and reads the client's answer.
func (c *conn) challenge(request pgproto3.BackendMessage, answer decoder) error {
	c.out.send(request)
	if err := c.out.flush(); err != nil {
		return err
	}
	messageType, err := c.nextMessage()
	if err != nil {
		return err
	}
	if messageType != typePassword {
		return protocolViolation("expected SASL response, got message type %d", messageType)
	}
	return c.in.decode(answer)
}
