package pgcatalog

// AdvisoryKey is one bigint, or with Pair two integers.
type AdvisoryKey struct {
	First, Second int64
	Pair          bool
}

// AdvisoryLock is a lock on a key. One that is InTransaction ends with that, and any other with the session.
type AdvisoryLock struct {
	Key                   AdvisoryKey
	Shared, InTransaction bool
}

func (l AdvisoryLock) on(a arguments) AdvisoryLock {
	if l.Key = (AdvisoryKey{First: a.int(0), Pair: a.count() == 2}); l.Key.Pair {
		l.Key.Second = a.int(1)
	}
	return l
}

func advisoryFunctions() []function {
	list := []function{{names: "pg_advisory_unlock_all", result: "void", volatile: true, compute: func(s *Session, _ arguments) (string, error) {
		s.Connection.ReleaseAllAdvisory(false)
		return "", nil
	}}}
	add := func(name, result string, compute func(*Session, arguments) (string, error)) {
		for _, params := range []string{"int8", "int4 int4"} {
			list = append(list, function{names: name, params: params, result: result, volatile: true, compute: compute})
		}
	}
	for _, lock := range []AdvisoryLock{{}, {Shared: true}, {InTransaction: true}, {Shared: true, InTransaction: true}} {
		mode := choose(lock.Shared, "_shared", "")
		name := "advisory_" + choose(lock.InTransaction, "xact_", "") + "lock" + mode
		add("pg_"+name, "void", func(s *Session, a arguments) (string, error) {
			_, err := s.Connection.TakeAdvisory(s.Context, lock.on(a), true)
			return "", err
		})
		add("pg_try_"+name, "bool", func(s *Session, a arguments) (string, error) {
			taken, err := s.Connection.TakeAdvisory(s.Context, lock.on(a), false)
			return boolean(taken), err
		})
		if !lock.InTransaction {
			add("pg_advisory_unlock"+mode, "bool", func(s *Session, a arguments) (string, error) {
				return boolean(s.Connection.ReleaseAdvisory(lock.on(a))), nil
			})
		}
	}
	return list
}
