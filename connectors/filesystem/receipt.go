package filesystem

import (
	"encoding/json"
	"path/filepath"

	"streamsql/internal/sqlerr"
)

// receipt is what one writer has prepared.
type receipt struct {
	// Path is the table's, in full. If it is empty, it is the one that the table has now.
	Path string `json:",omitempty"`
	// Finished files are to be made visible.
	Finished []part `json:",omitempty"`
	// Open files go on being written.
	Open []part `json:",omitempty"`
}

// part is a file, by its final name within the table, and how much of it is covered by the checkpoint.
type part struct {
	Name string
	Size int64
}

// pendingPath returns where a file of the table at root is until it is committed.
func pendingPath(root, name string) string {
	return filepath.Join(root, filepath.Dir(name), "."+filepath.Base(name)+pendingSuffix)
}

// decodeReceipts joins those of one checkpoint.
func decodeReceipts(receipts [][]byte) (all receipt, err error) {
	for _, stored := range receipts {
		var r receipt
		if len(stored) == 0 {
			continue
		}
		if err := json.Unmarshal(stored, &r); err != nil {
			return all, sqlerr.New(sqlerr.DataCorrupted, "invalid receipt for files: %w", err)
		}
		all = receipt{r.Path, append(all.Finished, r.Finished...), append(all.Open, r.Open...)}
	}
	return all, nil
}
