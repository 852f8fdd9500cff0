package pgtext

import (
	"bytes"
	"strconv"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// ErrLowerBound refuses an array that is not counted from 1.
var ErrLowerBound = sqlerr.Unsupported("an array whose lower bound is not 1").WithHint("Arrays count from 1; leave the bounds out.")

const raggedDetail = "Multidimensional arrays must have sub-arrays with matching dimensions."

// readArray reads an array's elements and its shape.
func (p *nestedParser) readArray() *sqlerr.Error {
	declared, err := p.readBounds()
	if err != nil {
		return err
	}
	if !p.at('{') {
		return p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err = p.readDimension(0); err == nil && declared.N > 0 && declared != p.shape {
		return p.malformed("Specified array dimensions do not match array contents.")
	}
	return err
}

// readBounds reads [1:2][1:3]=, if that is next.
func (p *nestedParser) readBounds() (declared changelog.Shape, err *sqlerr.Error) {
	for ; p.accept('['); p.skipSpace() {
		bounds, rest, closed := bytes.Cut(p.rest, []byte("]"))
		lower, upper, both := bytes.Cut(bounds, []byte(":"))
		if !both {
			lower, upper = []byte("1"), lower
		}
		first, badFirst := strconv.ParseInt(string(lower), 10, 32)
		last, badLast := strconv.ParseInt(string(upper), 10, 32)
		switch {
		case !closed || badFirst != nil || badLast != nil:
			return declared, p.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		case last < first:
			return declared, sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		case first != 1:
			return declared, ErrLowerBound
		case declared.N == changelog.MaxDimensions:
			return declared, changelog.ErrDimensions
		}
		declared.Lengths[declared.N], p.rest = int32(last), rest
		declared.N++
	}
	if declared.N > 0 && !p.accept('=') {
		return declared, p.malformed(`Missing "=" after array dimensions.`)
	}
	p.skipSpace()
	return declared, nil
}

// readDimension reads what stands in the next braces, which have depth others around them.
func (p *nestedParser) readDimension(depth int) *sqlerr.Error {
	if depth == changelog.MaxDimensions {
		return changelog.ErrDimensions
	}
	p.accept('{')
	p.skipSpace()
	var length int32
	deeper := p.at('{') && !isBraced(p.parts[0].Type)
	for more := !p.at('}'); more; more, length = p.accept(','), length+1 {
		var err *sqlerr.Error
		switch p.skipSpace(); {
		case deeper != p.at('{') && !isBraced(p.parts[0].Type):
			err = p.malformed(raggedDetail)
		case deeper:
			err = p.readDimension(depth + 1)
			p.skipSpace()
		default:
			err = p.readItem(0, `{},"`)
		}
		if err != nil {
			return err
		}
	}
	if !p.accept('}') {
		return p.malformed(`Expected "," or "}".`)
	}
	if p.shape.N == 0 {
		p.shape.N = depth + 1
	}
	if !deeper && p.shape.N != depth+1 || p.measured[depth] && p.shape.Lengths[depth] != length {
		return p.malformed(raggedDetail)
	}
	p.shape.Lengths[depth], p.measured[depth] = length, true
	return nil
}
