package pgcatalog

import (
	"slices"

	"streamsql/dyntable/counter"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

func sequenceTables() []*table {
	return []*table{
		{id: 2224, name: "pg_sequence", rows: sequenceRows, columns: `seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8,
			seqmin int8, seqcache int8, seqcycle bool`},
		{id: 12048, name: "pg_sequences", rows: sequenceSummaries, columns: `schemaname name, sequencename name, sequenceowner name, data_type regtype,
			start_value int8, min_value int8, max_value int8, increment_by int8, cycle bool, cache_size int8, last_value int8`},
	}
}

func (s *Session) sequences() []*catalog.Relation {
	return slices.DeleteFunc(slices.Clone(s.objects().relations), func(r *catalog.Relation) bool { return r.Sequence == nil })
}

func sequenceRows(r *reading) {
	for _, rel := range r.sequences() {
		s := rel.Sequence
		r.add(row{
			"seqrelid": number(rel.ID), "seqtypid": number(typeOID(s.Type())), "seqstart": number(s.Start), "seqincrement": number(s.Increment),
			"seqmax": number(s.Max), "seqmin": number(s.Min), "seqcache": number(s.Cache), "seqcycle": boolean(s.Cycle),
		})
	}
}

func sequenceSummaries(r *reading) {
	for _, rel := range r.sequences() {
		s := rel.Sequence
		state, err := r.Server.Sequence(rel)
		r.add(row{
			"schemaname": rel.Schema, "sequencename": rel.Name, "sequenceowner": r.owner(rel.ID), "data_type": s.Type().String(),
			"start_value": number(s.Start), "min_value": number(s.Min), "max_value": number(s.Max), "increment_by": number(s.Increment),
			"cycle": boolean(s.Cycle), "cache_size": number(s.Cache),
		}.when(err == nil && state.Called && r.rights().On(rel.ID)&mayRead != 0, "last_value", number(state.Last)))
	}
}

func standardSequenceRows(r *reading) {
	for _, rel := range r.sequences() {
		if s := rel.Sequence; !s.Identity && r.rights().On(rel.ID)&catalog.SequenceClass.Privileges() != 0 {
			r.add(r.naming(row{
				"data_type": s.Type().String(), "numeric_precision": number(s.Bits), "numeric_precision_radix": "2", "numeric_scale": "0",
				"start_value": number(s.Start), "minimum_value": number(s.Min), "maximum_value": number(s.Max),
				"increment": number(s.Increment), "cycle_option": yesOrNo(s.Cycle),
			}, "sequence", rel.Schema, rel.Name))
		}
	}
}

// sequenceOptions spells those that make a sequence.
func sequenceOptions(s *catalog.Sequence) string {
	return "START WITH " + number(s.Start) + " INCREMENT BY " + number(s.Increment) + " MINVALUE " + number(s.Min) + " MAXVALUE " + number(s.Max) +
		choose(s.Cycle, " CYCLE", "")
}

// Any one of these privileges on a sequence allows currval, and nextval.
const (
	mayRead    = catalog.MayUse | catalog.MaySelect
	mayAdvance = catalog.MayUse | catalog.MayUpdate
)

// sequenceFunctions take a sequence by name or by OID. The binder turns a literal name into the latter.
func sequenceFunctions() []function {
	list := []function{
		{names: "lastval", result: "int8", volatile: true, compute: func(s *Session, _ arguments) (string, error) {
			latest := s.Connection.LatestSequence()
			if value, ok := s.Connection.CurrentValue(latest); ok && s.relationByID(latest) != nil {
				return number(value), nil
			}
			return "", sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
		}},
		{names: "pg_get_serial_sequence", params: "text text", result: "text", compute: serialSequence},
	}
	for _, sequence := range []string{"regclass", "int8"} {
		list = append(list,
			function{names: "nextval", params: sequence, result: "int8", volatile: true, kernel: nextValues},
			function{names: "currval", params: sequence, result: "int8", volatile: true, compute: currentValue},
			function{names: "setval", params: sequence + " int8 bool", defaults: []string{"true"}, result: "int8", volatile: true, compute: setValue},
			function{names: "pg_sequence_last_value", params: sequence, result: "int8", volatile: true, compute: ofState(func(state counter.State) string {
				return choose(state.Called, number(state.Last), "")
			})},
			function{names: "pg_get_sequence_data", params: sequence, result: "last_value int8, is_called bool", compute: ofState(func(state counter.State) string {
				return "(" + number(state.Last) + "," + boolean(state.Called) + ")"
			})})
	}
	return list
}

// sequence returns the one that the first argument means, if the user has one of some privileges on it.
func (s *Session) sequence(a arguments, anyOf catalog.Privileges) (*catalog.Relation, error) {
	oid, err := classes.oid(s, a)
	if err != nil {
		return nil, err
	}
	r, rights := s.relationByID(oid), s.rights()
	switch {
	case r == nil:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation with OID %d does not exist", oid)
	case r.Sequence == nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is not a sequence", r.Name)
	case anyOf == mayAdvance && r.Sequence.Identity && rights.On(r.Sequence.Table)&(catalog.MayInsert|catalog.MayUpdate) != 0:
	case rights.On(oid)&anyOf == 0:
		return nil, catalog.Denied("sequence", r.Name)
	}
	return r, nil
}

// nextValues draws the values for each run of rows that name the same sequence in one go.
func nextValues(s *Session, f *expr.Frame) {
	values, names := f.Words(), f.Args[0]
	for from, to := 0, 0; from < f.Len; from = to {
		if to++; names.IsNull(from) {
			values[from] = 0
			continue
		}
		for to < f.Len && names.Words[to] == names.Words[from] && !names.IsNull(to) {
			to++
		}
		drawn := 0
		r, err := s.sequence(arguments{f.Args, from}, mayAdvance)
		if err == nil {
			drawn, err = s.Connection.NextValues(r, values[from:to])
		}
		for i := from + drawn; i < to; i++ {
			values[i] = 0
			f.Fail(i, sqlerr.From(err))
		}
	}
}

func currentValue(s *Session, a arguments) (string, error) {
	r, err := s.sequence(a, mayRead)
	if err != nil {
		return "", err
	}
	if value, ok := s.Connection.CurrentValue(r.ID); ok {
		return number(value), nil
	}
	return "", sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "currval of sequence %q is not yet defined in this session", r.Name)
}

func setValue(s *Session, a arguments) (string, error) {
	r, err := s.sequence(a, catalog.MayUpdate)
	if err != nil {
		return "", err
	}
	value := a.int(1)
	if bounds := r.Sequence; value < bounds.Min || value > bounds.Max {
		return "", sqlerr.New(sqlerr.NumericValueOutOfRange, "setval: value %d is out of bounds for sequence %q (%d..%d)", value, r.Name, bounds.Min, bounds.Max)
	}
	return number(value), s.Connection.SetSequence(r, counter.State{Last: value, Called: a.bool(2)})
}

func ofState(describe func(counter.State) string) func(*Session, arguments) (string, error) {
	return func(s *Session, a arguments) (string, error) {
		r, err := s.sequence(a, mayRead)
		if err != nil {
			return "", err
		}
		state, err := s.Server.Sequence(r)
		if err != nil {
			return "", err
		}
		return orNull(describe(state))
	}
}

func serialSequence(s *Session, a arguments) (string, error) {
	oid, err := s.findClass(a.text(0))
	r := s.relationByID(oid)
	if err != nil || r == nil {
		return "", choose[error](err != nil, err, expr.ErrNull)
	}
	for position, c := range liveColumns(r) {
		if c.Name != a.text(1) {
			continue
		}
		if sequence := s.Names.Catalog.SequenceOf(oid, position); sequence != nil {
			return qualified{sequence.Schema, sequence.Name}.String(), nil
		}
	}
	if err := checkColumn(r, a, 1); err != nil {
		return "", err
	}
	return "", expr.ErrNull
}
