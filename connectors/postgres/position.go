package postgres

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/jackc/pglogrepl"

	"streamsql/connectors/sqldb"
)

// position returns what the engine stores, which is lent until the next call:
//
//	the LSN at which the stream goes on, and on a second line, if any, the fingerprints as JSON
func (r *replication) position(at pglogrepl.LSN) []byte {
	if r.encoded == nil {
		prints, _ := json.Marshal(r.prints) // plain data
		r.encoded = append([]byte("00000000/00000000\n"), prints...)
	}
	copy(r.encoded, fmt.Sprintf("%08X/%08X", uint32(at>>32), uint32(at)))
	return r.encoded
}

func (r *replication) load() (err error) {
	at, prints, found := bytes.Cut(r.Position, []byte{'\n'})
	if r.stored, err = pglogrepl.ParseLSN(string(at)); err == nil && found {
		err = json.Unmarshal(prints, &r.prints)
	}
	if err != nil {
		return sqldb.DamagedPosition(err)
	}
	return nil
}
