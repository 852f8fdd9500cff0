package session

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/parser/ast"
)

// journalInterval bounds the writes of a script that a crash can make it repeat.
const journalInterval = time.Second

// journal knows which statements of a script have run at earlier starts. A statement is
// known by its text and, where a script repeats a text, by how many like it come before.
type journal struct {
	backend *Backend
	script  string
	// keys has one for each statement, and done those that have been committed.
	keys    []string
	done    map[string]bool
	savedAt time.Time
}

func (b *Backend) openJournal(script string, statements []*parsed) *journal {
	j := &journal{backend: b, script: script, done: map[string]bool{}, savedAt: time.Now()}
	latest := map[string]string{}
	for _, p := range statements {
		text := p.tree.Origin().Text
		sum := sha256.Sum256([]byte(latest[text] + text))
		latest[text] = base64.RawStdEncoding.EncodeToString(sum[:12])
		j.keys = append(j.keys, latest[text])
	}
	for _, key := range b.engine.Catalog().Scripts[script] {
		j.done[key] = true
	}
	return j
}

// record notes that the statements from first up to last have been committed.
func (j *journal) record(first, last int) {
	for _, key := range j.keys[first : last+1] {
		j.done[key] = true
	}
}

// forgetOthers drops the statements that the script no longer has, so that one which is put back runs again.
func (j *journal) forgetOthers() {
	clear(j.done)
	j.record(0, len(j.keys)-1)
}

func (j *journal) save(ctx context.Context) error {
	j.savedAt = time.Now()
	keys := slices.Sorted(maps.Keys(j.done))
	return j.backend.changeCatalog(context.WithoutCancel(ctx), func(draft *catalog.Catalog) (dyntable.Plans, error) {
		if slices.Equal(draft.Scripts[j.script], keys) {
			return nil, errUnchanged
		}
		scripts := map[string][]string{}
		maps.Copy(scripts, draft.Scripts)
		scripts[j.script], draft.Scripts = keys, scripts
		return nil, nil
	})
}

// runsEachTime reports whether a statement lasts only for its session, or says IF NOT EXISTS.
func runsEachTime(tree ast.Statement) bool {
	switch tree := tree.(type) {
	case *ast.Set, *ast.Reset, *ast.SetTransaction, *ast.SetConstraints, *ast.Prepare, *ast.Deallocate,
		*ast.Begin, *ast.Commit, *ast.Rollback, *ast.Savepoint, *ast.Release, *ast.RollbackTo:
		return true
	case *ast.CreateTable:
		return tree.IfNotExists || tree.Temporary
	case *ast.CreateSequence:
		return tree.IfNotExists || tree.Temporary
	case *ast.CreateView:
		return tree.IfNotExists || tree.Temporary
	case *ast.CreateFunction:
		return tree.IfNotExists || tree.Temporary
	case *ast.CreateSchema:
		return tree.IfNotExists
	case *ast.CreateJob:
		return tree.IfNotExists
	case *ast.CreateIndex:
		return tree.IfNotExists
	}
	return false
}
