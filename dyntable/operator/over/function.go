package over

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// function is a window function on the open partition.
type function interface {
	// resume prepares to compute rows in order from a position. It reads its part of the
	// carries of the row before, which are empty for the first row, and returns the rest.
	resume(position int64, carries []byte) []byte
	// compute appends the value of the next row to out, or NULL if it fails.
	compute(position int64, out *changelog.Vector) *sqlerr.Error
	// appendCarry appends what resume needs to go on after the row last computed.
	appendCarry(dst []byte) []byte
	// reach returns the rows that must be recomputed after a change at a place. If a later
	// row's value changes too, so does the value or the carry of each row in between.
	reach(place int64, resized bool) span
	// needs returns the first row that is needed to go on after a position.
	needs(position int64) int64
}

// keeper is whatever keeps state of its own for each partition.
type keeper interface {
	// open reads its part of the partition's memo, which may be empty, and returns the rest.
	open(memo []byte) []byte
	appendMemo(dst []byte) []byte
	// note is told of a row just after it is added (sign 1) or removed (sign -1).
	note(r *row, sign int64)
	// trim is told that the rows before first are about to be dropped.
	trim(first *row)
	clear()
}

// carryless is embedded by a function that can resume anywhere.
type carryless struct{}

func (carryless) resume(_ int64, carries []byte) []byte { return carries }
func (carryless) appendCarry(dst []byte) []byte         { return dst }

// ranker is embedded by the functions of a row's position and peers.
type ranker struct{ p *partition }

func (r ranker) reach(place int64, _ bool) span { return r.p.touching(place, r.p.peers) }
func (ranker) needs(position int64) int64       { return position }

type rowNumber struct {
	carryless
	ranker
}

func (r rowNumber) reach(place int64, _ bool) span { return span{place, place + 1}.within(r.p.all()) }

func (rowNumber) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	out.AppendInt(position + 1)
	return nil
}

type rank struct {
	carryless
	ranker
}

func (r rank) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	out.AppendInt(r.p.peers(position).start + 1)
	return nil
}

type denseRank struct {
	ranker
	rank int64
}

func (d *denseRank) resume(position int64, carries []byte) []byte {
	if d.rank = 0; position > 0 {
		d.rank, carries = changelog.ReadWord(carries)
	}
	return carries
}

func (d *denseRank) appendCarry(dst []byte) []byte { return changelog.AppendWord(dst, d.rank) }

func (d *denseRank) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	if d.p.peers(position).start == position {
		d.rank++
	}
	out.AppendInt(d.rank)
	return nil
}

// relativeRank is percent_rank, or cume_dist if cumulative.
type relativeRank struct {
	carryless
	ranker
	cumulative bool
}

func (r relativeRank) reach(place int64, resized bool) span {
	if resized {
		return r.p.all()
	}
	return r.ranker.reach(place, false)
}

func (r relativeRank) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	if peers := r.p.peers(position); r.cumulative {
		out.AppendFloat(float64(peers.end) / float64(r.p.length))
	} else {
		out.AppendFloat(float64(peers.start) / float64(max(r.p.length-1, 1)))
	}
	return nil
}

var errNtile = sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")

// ntile takes its argument from the partition's first row, as PostgreSQL does.
type ntile struct {
	carryless
	ranker
	column int
}

func (n *ntile) reach(int64, bool) span { return n.p.all() }

func (n *ntile) compute(position int64, out *changelog.Vector) *sqlerr.Error {
	buckets, ok := n.p.at(0).integer(n.column)
	if !ok || buckets <= 0 {
		if out.AppendNull(); ok {
			return errNtile
		}
		return nil
	}
	size, larger := n.p.length/buckets, n.p.length%buckets
	if position < larger*(size+1) {
		out.AppendInt(position/(size+1) + 1)
	} else {
		out.AppendInt((position-larger)/size + 1)
	}
	return nil
}
