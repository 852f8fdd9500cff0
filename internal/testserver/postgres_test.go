package testserver

import "testing"

func TestPostgresMatchesOurCollation(t *testing.T) {
	conn := StartPostgres(t, "work_mem=5MB").Connect()
	var got string
	const query = `SELECT concat_ws(' ', 'Z' < 'a', upper('é'), current_setting('work_mem'), current_setting('TimeZone'))`
	if err := conn.QueryRow(t.Context(), query).Scan(&got); err != nil || got != "t É 5MB UTC" {
		t.Errorf("got %q, %v", got, err)
	}
}
