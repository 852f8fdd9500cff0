package cluster

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"streamsql/internal/catalog"
	"streamsql/internal/durable"
)

const recordSuffix = ".json"

// record is what must outlast the server for a job to be found again.
type record struct {
	ID    catalog.ID
	Token string
	// Attempt counts the jobs on the cluster that have ended. The rest down to Restore is about the next.
	Attempt int
	// SentAt is when it was first submitted, in seconds, or 0. Seen says that the cluster has had it.
	SentAt      int64
	Seen        bool
	Parallelism int64
	// From is the checkpoint or savepoint that it starts from, if any.
	From string
	// Stops counts the requests for a savepoint that have failed, and Stopping says that another, or a cancellation, was made.
	Stops    int
	Stopping bool
	// Restore is the newest checkpoint or savepoint that is known.
	Restore string
	// RowsIn and RowsOut are those of the attempts that have ended.
	RowsIn, RowsOut int64
	Finished        bool
	Failure         string
}

// flinkID returns 16 bytes in hexadecimal that belong to this attempt and a purpose.
func (r record) flinkID(purpose string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %d %s", r.Token, r.Attempt, purpose)))
}

func (r record) jobID() string   { return r.flinkID("job") }
func (r record) jobPath() string { return "/jobs/" + r.jobID() }
func (r record) trigger() string { return r.flinkID(fmt.Sprint("stop ", r.Stops)) }

func readRecords(dir string) (records []record, _ error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) != recordSuffix {
			continue
		}
		var r record
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the record %s of a job on the Flink cluster: %w", file.Name(), err)
		}
		records = append(records, r)
	}
	return records, err
}

func (j *job) file() string { return filepath.Join(j.config.Dir, j.Token+recordSuffix) }

// save stores the record, if it has changed.
func (j *job) save() error {
	if j.record == j.stored {
		return nil
	}
	text, err := json.Marshal(j.record)
	if err == nil {
		err = durable.WriteFile(j.file(), text)
	}
	if err == nil {
		j.stored = j.record
	}
	return err
}

// forget removes the record.
func (j *job) forget() error {
	if err := os.Remove(j.file()); !os.IsNotExist(err) {
		return err
	}
	return nil
}
