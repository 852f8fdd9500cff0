package dyntable

import (
	"errors"
	"maps"
	"slices"

	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
)

// receiptPiece is the size above which a checkpoint's receipts are stored beside it, in pieces
// of that size. A receipt may hold all of a sink's rows, which JSON would copy many times over.
const receiptPiece = 256 << 10

func pieceKey(job catalog.ID, n int) storage.Key {
	return storage.Of(job, storage.Receipts).Uint32(uint32(n))
}

// write adds a job's checkpoint to a write, in place of one that had so many pieces.
func (c checkpoint) write(w *storage.Write, job catalog.ID, stale int) error {
	part, n := w.Part(), 0
	if c.Pieces > 0 {
		for _, output := range slices.Sorted(maps.Keys(c.Receipts)) {
			for _, receipt := range c.Receipts[output] {
				for piece := range slices.Chunk(receipt, receiptPiece) {
					if err := part.Set(pieceKey(job, n), piece); err != nil {
						return err
					}
					n++
				}
			}
		}
		c.Receipts = nil
	}
	for ; n < stale; n++ {
		if err := part.Delete(pieceKey(job, n)); err != nil {
			return err
		}
	}
	return storage.PutJSON(w, storage.Of(job, storage.Checkpoint), c)
}

// measureReceipts decides whether the receipts are stored in pieces.
func (c *checkpoint) measureReceipts() {
	sizes, pieces, total := map[int][]int{}, 0, 0
	for output, receipts := range c.Receipts {
		for _, receipt := range receipts {
			sizes[output], total = append(sizes[output], len(receipt)), total+len(receipt)
			pieces += (len(receipt) + receiptPiece - 1) / receiptPiece
		}
	}
	if c.ReceiptSizes, c.Pieces = nil, 0; total > receiptPiece {
		c.ReceiptSizes, c.Pieces = sizes, pieces
	}
}

// rewrite stores a checkpoint again, whose receipts may have changed.
func (c *checkpoint) rewrite(w *storage.Write, job catalog.ID) error {
	stale := c.Pieces
	c.measureReceipts()
	return c.write(w, job, stale)
}

// readCheckpoint returns a job's checkpoint, which is empty if it has none.
func readCheckpoint(db *storage.DB, job catalog.ID) (*checkpoint, error) {
	c := &checkpoint{}
	if _, err := storage.GetJSON(db, storage.Of(job, storage.Checkpoint), c); err != nil {
		return nil, err
	}
	return c, c.readPieces(db, job)
}

// readPieces completes a checkpoint that was read.
func (c *checkpoint) readPieces(db *storage.DB, job catalog.ID) error {
	if c.Pieces > 0 {
		c.Receipts = map[int][][]byte{}
	}
	n := 0
	for _, output := range slices.Sorted(maps.Keys(c.ReceiptSizes)) {
		for _, size := range c.ReceiptSizes[output] {
			receipt := make([]byte, 0, size)
			for ; len(receipt) < size; n++ {
				piece, found, err := db.Get(nil, pieceKey(job, n))
				if err != nil {
					return err
				}
				if !found {
					return storage.Damaged(errors.New("a piece of a sink's output is missing"))
				}
				receipt = append(receipt, piece...)
			}
			c.Receipts[output] = append(c.Receipts[output], receipt)
		}
	}
	return nil
}
