package main

import (
	"context"
	"os"

	"streamsql/dyntable"
	"streamsql/internal/login"
	"streamsql/internal/session"
	"streamsql/pgwire"
)

// secure gives config its passwords and its certificate, and returns the first user's account.
func secure(ctx context.Context, f *flags, engine *dyntable.Engine, backend *session.Backend, config *pgwire.Config) (account login.Account, err error) {
	if f.Auth == authSCRAM {
		if account, err = login.Open(f.DataDir, os.Getenv(passwordVariable)); err == nil && account.Renewed {
			err = backend.ForgetPassword(ctx)
		}
		if err != nil {
			return account, err
		}
		config.DecoyKey = account.DecoyKey
		config.Verifier = func(user string) (pgwire.Verifier, bool) { return account.Verifier(engine.Catalog().Role(user)) }
	}
	config.AllowPlaintext = f.AllowPlaintext
	certFile, keyFile := f.TLSCert, f.TLSKey
	if certFile == "" && f.Listen.IP.IsLoopback() && (f.HTTP.off || f.HTTP.IP.IsLoopback()) {
		return account, nil
	}
	if certFile == "" {
		if certFile, keyFile, err = login.SelfSigned(f.DataDir); err != nil {
			return account, err
		}
	}
	certificate, err := login.LoadCertificate(certFile, keyFile, config.Log)
	config.Certificate = certificate.Current
	return account, err
}
