package pgwire

import (
	"maps"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

var _ Client = (*conn)(nil)

func (c *conn) Notice(severity string, notice *sqlerr.Error) {
	c.out.send((*pgproto3.NoticeResponse)(errorResponse(severity, notice, "")))
	_ = c.out.flush() // A failure ends the statement's context.
}

func (c *conn) Parameter(name, value string) {
	if strings.EqualFold(name, "TimeZone") {
		zone, err := datetime.Zone(value)
		if err != nil {
			c.Terminate(sqlerr.From(err)) // Going on would send wrong times.
			return
		}
		c.zone.Store(zone)
	}
	c.out.send(&pgproto3.ParameterStatus{Name: name, Value: pgtext.Printable(value)})
}

func (c *conn) ProcessID() uint32 { return c.processID }

func (c *conn) Address() net.Addr { return c.socket.RemoteAddr() }

func (c *conn) Cancel() { c.monitor.cancelCall() }

func (c *conn) Deallocate(name string) bool {
	_, found := c.statements[name]
	delete(c.statements, name)
	return found
}

func (c *conn) Prepared() (list []Prepared) {
	for name, p := range c.statements {
		if name != "" {
			list = append(list, Prepared{name, p.text, p.at, p.Description})
		}
	}
	return list
}

func (c *conn) DeallocateAll() {
	maps.DeleteFunc(c.statements, func(name string, _ *prepared) bool { return name != "" })
}
