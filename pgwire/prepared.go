package pgwire

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog"
	"streamsql/internal/pgtype"
	"streamsql/internal/sqlerr"
)

// What a Describe or Close message can name.
const (
	objectStatement = 'S'
	objectPortal    = 'P'
)

// prepared is the outcome of a Parse message.
type prepared struct {
	text string
	at   time.Time
	// statement is nil if the text holds none.
	statement Statement
	Description
	// parameterOIDs are as the client gave them, where it did.
	parameterOIDs []uint32
}

func (c *conn) handleParse() error {
	var parse pgproto3.Parse
	if err := c.in.decode(&parse); err != nil {
		return err
	}
	c.report(c.prepare(&parse), parse.Query)
	return nil
}

func (c *conn) prepare(parse *pgproto3.Parse) error {
	if parse.Name == "" {
		delete(c.statements, "")
	} else if c.statements[parse.Name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, "prepared statement %q already exists", parse.Name)
	}
	declared, err := declaredTypes(parse.ParameterOIDs)
	if err != nil {
		return err
	}
	statements, err := c.parse(parse.Query)
	if err != nil {
		return err
	}
	if len(statements) > 1 {
		return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}

	p := &prepared{text: parse.Query, at: time.Now()}
	if len(statements) == 1 {
		p.statement = statements[0]
		err := c.call(func(ctx context.Context) (err error) {
			p.Description, err = p.statement.Describe(ctx, declared)
			return err
		})
		if err != nil {
			return err
		}
	}
	if used := len(p.Parameters); used < len(declared) {
		p.Parameters = append(p.Parameters[:used:used], declared[used:]...)
	}
	if len(p.Parameters) > math.MaxUint16 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a statement can have at most %d parameters", math.MaxUint16)
	}
	if err := checkWidth(p.Columns); err != nil {
		return err
	}
	p.parameterOIDs = make([]uint32, len(p.Parameters))
	for i, t := range p.Parameters {
		if i < len(declared) && declared[i].Kind != changelog.Unknown {
			p.parameterOIDs[i] = parse.ParameterOIDs[i]
		} else {
			p.parameterOIDs[i] = pgtype.OID(t)
		}
	}
	c.statements[parse.Name] = p
	c.out.send(&pgproto3.ParseComplete{})
	return nil
}

// declaredTypes has Unknown where the client left a parameter's type open.
func declaredTypes(oids []uint32) ([]changelog.Type, error) {
	types := make([]changelog.Type, len(oids))
	for i, oid := range oids {
		var known bool
		if types[i], known = pgtype.Lookup(oid); !known && oid != 0 {
			return nil, sqlerr.Unsupported("the type of parameter $%d, with OID %d,", i+1, oid).
				WithHint("Send the value as text, or leave its type unspecified.")
		}
	}
	return types, nil
}

func (c *conn) findStatement(name string) (*prepared, error) {
	switch p := c.statements[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, sqlerr.New(sqlerr.InvalidStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(sqlerr.InvalidStatementName, "prepared statement %q does not exist", name)
}

func (c *conn) handleDescribe() error {
	var describe pgproto3.Describe
	if err := c.in.decode(&describe); err != nil {
		return err
	}
	c.report(c.describe(&describe), "")
	return nil
}

func (c *conn) describe(describe *pgproto3.Describe) error {
	switch describe.ObjectType {
	case objectStatement:
		p, err := c.findStatement(describe.Name)
		if err != nil {
			return err
		}
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: p.parameterOIDs})
		c.describeColumns(p.Columns, nil)
	case objectPortal:
		if columns, declared := c.session.CursorColumns(describe.Name); declared && c.portals[describe.Name] == nil {
			c.describeColumns(columns, nil)
			return nil
		}
		p, err := c.findPortal(describe.Name)
		if err != nil {
			return err
		}
		c.describeColumns(p.Columns, p.formats)
	default:
		return protocolViolation("invalid DESCRIBE message subtype %d", describe.ObjectType)
	}
	return nil
}

func (c *conn) describeColumns(columns []changelog.Column, formats formats) {
	if columns == nil {
		c.out.send(&pgproto3.NoData{})
	} else {
		c.out.send(rowDescription(columns, formats))
	}
}

func (c *conn) handleClose() error {
	var message pgproto3.Close
	if err := c.in.decode(&message); err != nil {
		return err
	}
	switch message.ObjectType {
	case objectStatement:
		delete(c.statements, message.Name)
	case objectPortal:
		c.closePortal(message.Name)
	default:
		c.report(protocolViolation("invalid CLOSE message subtype %d", message.ObjectType), "")
		return nil
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}
