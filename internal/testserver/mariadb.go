package testserver

import (
	"os/exec"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

var mariaReadyLine = regexp.MustCompile(`ready for connections`)

// MariaDB is a private MariaDB that logs rows, and has the database "test".
type MariaDB struct{ restartable }

// StartMariaDB starts the MariaDB whose mariadbd is on PATH or in /usr/sbin, or skips the test if there is none.
func StartMariaDB(t testing.TB, flags ...string) *MariaDB {
	t.Helper()
	server, err := exec.LookPath("mariadbd")
	if err != nil {
		if server, err = exec.LookPath("/usr/sbin/mariadbd"); err != nil {
			t.Skip("this test needs MariaDB, and mariadbd is not on PATH")
		}
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	dir, address := t.TempDir(), freeAddress(t)
	// Writes reach the kernel at each commit, which is all that the end of a process needs.
	common := []string{
		"--no-defaults", "--datadir=" + dir, "--tmpdir=" + t.TempDir(), "--user=" + me.Username, "--innodb-log-file-size=16M", "--innodb-buffer-pool-size=32M",
		"--innodb-flush-log-at-trx-commit=2", "--debug-no-sync", "--innodb-use-native-aio=0",
	}
	create := exec.Command("mariadb-install-db", append(common, "--auth-root-authentication-method=normal", "--skip-test-db", "--force")...)
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db: %v\n%s", err, output)
	}
	args := slices.Concat(common, []string{
		"--bind-address=" + address.IP.String(), "--port=" + strconv.Itoa(address.Port), "--socket=socket", "--skip-name-resolve",
		"--log-bin=binlog", "--binlog-format=ROW", "--server-id=1", "--character-set-server=utf8mb4",
	}, flags)
	m := &MariaDB{restartable{
		Address: address.String(), t: t, ready: mariaReadyLine, crash: syscall.SIGKILL,
		command: func() *exec.Cmd { return exec.Command(server, args...) },
	}}
	m.Start()
	if _, err := m.query("", "CREATE DATABASE test"); err != nil {
		t.Fatal(err)
	}
	return m
}

// Options are those of a table in the database, but for its connector and name.
func (m *MariaDB) Options() string { return "'url' = 'jdbc:mysql://root@" + m.Address + "/test'" }

// Query runs statements on a connection of their own. It returns the last one's rows, as [Line] spells them.
func (m *MariaDB) Query(sql string) ([]string, error) { return m.query("test", sql) }

func (m *MariaDB) query(database, sql string) (lines []string, err error) {
	conn, err := client.ConnectWithTimeout(m.Address, "root", "", database, Patience, func(c *client.Conn) error {
		return c.SetCapability(mysql.CLIENT_MULTI_STATEMENTS)
	})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_, broken := conn.ExecuteMultiple(sql, func(result *mysql.Result, failed error) {
		if lines, err = nil, failed; err != nil || result == nil || result.Resultset == nil {
			return
		}
		for _, row := range result.Values {
			values := make([][]byte, len(row))
			for i := range row {
				if row[i].Type == mysql.FieldValueTypeString {
					values[i] = append([]byte{}, row[i].AsString()...)
				} else if row[i].Type != mysql.FieldValueTypeNull {
					values[i] = []byte(row[i].String())
				}
			}
			lines = append(lines, Line(values))
		}
	})
	if broken != nil {
		return nil, broken
	}
	return lines, err
}
