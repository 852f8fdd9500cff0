package storage

import (
	"encoding/json"
	"fmt"
)

// GetJSON decodes a key's JSON into a value, which it leaves alone if there is no such key.
func GetJSON[T any](db *DB, key Key, into *T) (found bool, err error) {
	text, found, err := db.Get(nil, key)
	if !found {
		return false, err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return false, Damaged(err)
	}
	return true, nil
}

// PutJSON adds a value, as JSON, to a write.
func PutJSON[T any](w *Write, key Key, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding a %T: %w", value, err)
	}
	return w.Part().Set(key, text)
}
