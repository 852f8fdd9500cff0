package console

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	// idleLogin is how long a login lasts without a request. An open page makes one at least every minute.
	idleLogin = 5 * time.Minute
	// maxLoginsPerUser is how many pages a user may have open. One more ends the least recently used.
	maxLoginsPerUser = 32
)

// tokenHash is the key of a login, so that the time of a look-up says nothing of the token.
type tokenHash [sha256.Size]byte

// login is one page's two sessions: one for the user's SQL, and one for the page's own.
// Like any session, they outlast a change of the password.
type login struct {
	key             tokenHash
	user            string
	editor, monitor *connection
	// usedAt and expiry are guarded by the mutex of logins.
	usedAt time.Time
	expiry *time.Timer
}

type logins struct {
	mu      sync.Mutex
	byToken map[tokenHash]*login
}

// add returns the token of a new login.
func (all *logins) add(l *login) string {
	token := rand.Text()
	all.mu.Lock()
	defer all.mu.Unlock()
	oldest, count := l, 0
	for _, other := range all.byToken {
		if other.user != l.user {
			continue
		}
		if count++; oldest == l || other.usedAt.Before(oldest.usedAt) {
			oldest = other
		}
	}
	if count >= maxLoginsPerUser {
		delete(all.byToken, oldest.key)
		oldest.expiry.Reset(0)
	}
	l.key, l.usedAt, l.expiry = sha256.Sum256([]byte(token)), time.Now(), time.AfterFunc(idleLogin, func() { all.end(l) })
	all.byToken[l.key] = l
	return token
}

// find returns the login that has the token, or nil.
func (all *logins) find(token string) *login {
	all.mu.Lock()
	defer all.mu.Unlock()
	l := all.byToken[sha256.Sum256([]byte(token))]
	if l != nil {
		l.usedAt = time.Now()
		l.expiry.Reset(idleLogin)
	}
	return l
}

func (all *logins) end(l *login) {
	all.mu.Lock()
	delete(all.byToken, l.key)
	l.expiry.Stop()
	all.mu.Unlock()
	l.editor.close()
	l.monitor.close()
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[struct{ User, Password string }](w, r, maxSignInBytes)
	if err != nil {
		return err
	}
	l := &login{}
	if l.user, err = c.authenticate(r, request.User, request.Password); err != nil {
		return err
	}
	if l.editor, err = c.conns.connect(r, map[string]string{"user": l.user, "application_name": "streamsql console"}); err != nil {
		return err
	}
	if l.monitor, err = c.conns.connectOwn(r, l.user, "streamsql console monitor"); err != nil {
		l.editor.close()
		return err
	}
	return reply(w, http.StatusOK, map[string]string{"token": c.logins.add(l), "user": l.user})
}

func (c *Console) signOut(w http.ResponseWriter, _ *http.Request, l *login) error {
	c.logins.end(l)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// signedIn serves a request that has a login's token.
func (c *Console) signedIn(next func(http.ResponseWriter, *http.Request, *login) error) endpoint {
	return c.protected(func(w http.ResponseWriter, r *http.Request) error {
		l := c.logins.find(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if l == nil {
			return errNoLogin
		}
		if l.editor.life.Err() != nil || l.monitor.life.Err() != nil {
			c.logins.end(l)
			return errNoLogin
		}
		return next(w, r, l)
	})
}
