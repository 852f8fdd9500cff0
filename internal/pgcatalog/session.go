package pgcatalog

import (
	"context"
	"slices"
	"time"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// sessionFunctions read or act on the session and the server.
func sessionFunctions() []function {
	return []function{
		{names: "pg_backend_pid", result: "int4", compute: func(s *Session, _ arguments) (string, error) { return number(s.PID), nil }},
		{names: "pg_cancel_backend", params: "int4", result: "bool", volatile: true, compute: signal(false)},
		{names: "pg_terminate_backend", params: "int4", result: "bool", volatile: true, compute: signal(true)},
		{names: "pg_sleep", params: "float8", result: "void", volatile: true, compute: sleep},
		{names: "set_config", params: "text text bool", result: "text", volatile: true, compute: func(s *Session, a arguments) (string, error) {
			s.setting.Lock()
			defer s.setting.Unlock()
			return s.Set(a.text(0), a.text(1), a.bool(2))
		}},
		{names: "current_schemas", params: "bool", result: "name[]", compute: func(s *Session, a arguments) (string, error) {
			path := slices.Clone(choose(a.bool(0), s.path(), s.Names.SearchPath))
			return array(slices.DeleteFunc(path, func(name string) bool { return s.objects().schemas[name] == 0 })), nil
		}},
		{names: "pg_my_temp_schema", result: "oid", compute: func(s *Session, _ arguments) (string, error) {
			return number(s.objects().schemas[s.Names.TempSchema]), nil
		}},
		{names: "pg_postmaster_start_time", result: "timestamptz", compute: func(s *Session, _ arguments) (string, error) {
			return orNull(moment(s.Server.Started))
		}},
		{names: "inet_client_addr", result: "text", compute: ofConnection(func(a Activity) string { return a.ClientHost })},
		{names: "inet_client_port", result: "int4", compute: ofConnection(func(a Activity) string { return number(a.ClientPort) })},
		{names: "pg_client_encoding, getdatabaseencoding", result: "name", pure: true, compute: always("UTF8")},
		{names: "pg_is_in_recovery", result: "bool", pure: true, compute: always("f")},
		// A session is shown no temporary schema but its own.
		{names: "pg_is_other_temp_schema", params: "int8", result: "bool", pure: true, compute: always("f")},
	}
}

func signal(terminate bool) func(*Session, arguments) (string, error) {
	return func(s *Session, a arguments) (string, error) {
		pid, rights := int32(a.int(0)), s.rights()
		for _, target := range s.Server.Activity() {
			if target.PID != pid {
				continue
			}
			outranks := s.Names.Catalog.RightsOf(target.Role).Superuser && !rights.Superuser
			if pid != s.PID && (outranks || !rights.Has(target.Role) && !rights.Has(catalog.SignalBackend)) {
				return "", sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s", choose(terminate, "terminate process", "cancel query")).
					WithDetail("It takes the privileges of the session's role or of pg_signal_backend, and a superuser for a superuser's session.")
			}
			return boolean(s.Server.Signal(pid, terminate)), nil
		}
		return boolean(false), nil
	}
}

func ofConnection(describe func(Activity) string) func(*Session, arguments) (string, error) {
	return func(s *Session, _ arguments) (string, error) {
		for _, a := range s.Server.Activity() {
			if a.PID == s.PID {
				return orNull(describe(a))
			}
		}
		return "", expr.ErrNull
	}
}

func sleep(s *Session, a arguments) (string, error) {
	const maxSeconds = 1 << 32
	seconds := a.vectors[0].Floats()[a.row]
	timer := time.NewTimer(time.Duration(choose(seconds > 0, min(seconds, maxSeconds), 0) * float64(time.Second)))
	defer timer.Stop()
	select {
	case <-timer.C:
		return "", nil
	case <-s.Context.Done():
		return "", context.Cause(s.Context)
	}
}
