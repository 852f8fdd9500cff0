package ddl

import (
	"slices"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// definition is a table as it was declared, with what LIKE and AS add.
type definition struct {
	columns     []column
	constraints []ast.Constraint
	// indexes are those that no constraint makes.
	indexes       []*ast.CreateIndex
	watermark     *ast.Watermark
	partitionedBy []ast.Ident
	options       map[string]string
}

func (d *draft) createTable(s *ast.CreateTable) error {
	d.Tag = "CREATE " + string(s.Kind)
	switch {
	case s.As != nil && s.Kind == ast.ObjectSource:
		return sqlerr.Unsupported("CREATE SOURCE with a query").WithHint("Use CREATE MATERIALIZED VIEW or CREATE SINK.")
	case s.As != nil && s.Kind == ast.ObjectTable:
		d.Tag = "CREATE TABLE AS"
	}
	at, err := d.place(s.Name, s.Temporary)
	if err != nil {
		return err
	}
	if s.OnCommit != "" && !at.temporary {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	var filler *catalog.Job
	if old := d.catalog.Relation(at.schema, at.name); old != nil && s.OrReplace && !s.IfNotExists {
		if filler, err = d.dropReplaced(old, s); err != nil {
			return err
		}
	}
	if err := d.checkRelationName(at.schema, at.name); err != nil {
		return d.skip(s.IfNotExists, err)
	}
	def, query, err := d.define(s)
	if err != nil {
		return err
	}
	r := &catalog.Relation{
		ID: d.catalog.NewID(), Schema: at.schema, Name: at.name, Temporary: at.temporary,
		Kind: catalog.StoredTable, Options: def.options, Comment: s.Comment, OnCommit: s.OnCommit,
	}
	var forJob map[string]string
	if _, outside := r.Options[connectorOption]; outside {
		if r.Kind, r.Dir = catalog.OutsideTable, d.Dir; r.OnCommit == "DELETE ROWS" {
			return sqlerr.Unsupported("ON COMMIT DELETE ROWS on an outside table").WithHint("Use a stored table.")
		}
		r.ReadOnly, r.Sink = s.Kind == ast.ObjectSource, s.Kind == ast.ObjectSink || s.As != nil
		if s.As != nil && !s.NoData {
			forJob, r.Options = dyntable.JobOptions.Split(r.Options)
		}
		if !r.Sink && d.Replicates != nil && d.Replicates(r) {
			r.Kind, r.Replicated, r.ReadOnly = catalog.StoredTable, true, true
		}
		if query == nil {
			if err := d.takeFromSystem(r, def); err != nil {
				return err
			}
		}
	} else if s.Kind != ast.ObjectTable {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s %q needs the option %q", nounOf(s.Kind), r.Name, connectorOption).
			WithHint("Add WITH ('connector' = '...'), or use CREATE TABLE for a stored table.")
	}
	d.catalog.Relations[r.ID] = r
	if err := d.build(r, def); err != nil {
		return err
	}
	switch {
	case r.Replicated:
		return d.replicate(r)
	case query == nil || s.NoData:
		return nil
	}
	return d.fill(r, s.As.Query, query, forJob, filler)
}

// dropReplaced drops the table that OR REPLACE replaces, and returns the job that was made with it, if any.
func (d *draft) dropReplaced(old *catalog.Relation, s *ast.CreateTable) (filler *catalog.Job, err error) {
	if err := checkKind(old, s.Kind); err != nil {
		return nil, err
	}
	if err := d.checkOwns(old.ID); err != nil {
		return nil, err
	}
	if old.Kind == catalog.LateRows {
		return nil, d.checkRelationName(old.Schema, old.Name)
	}
	filler = d.ownJob(old)
	return filler, d.makeWay(object{class: relationClass, id: old.ID})
}

// define gathers a table's definition, and binds the query of AS if there is one.
func (d *draft) define(s *ast.CreateTable) (def *definition, query *bind.Query, err error) {
	def = &definition{constraints: slices.Clone(s.Constraints), indexes: slices.Clone(s.Indexes), watermark: s.Watermark, partitionedBy: s.PartitionedBy}
	if def.options, err = optionValues(nil, s.Options); err != nil {
		return nil, nil, err
	}
	if len(s.Columns) > maxColumns {
		return nil, nil, errTooManyColumns
	}
	var names []ast.Ident
	for _, declared := range s.Columns {
		if declared.Type == nil && declared.Computed == nil {
			names = append(names, declared.Name)
			continue
		}
		c, err := declareColumn(declared)
		if err != nil {
			return nil, nil, err
		}
		def.columns = append(def.columns, c)
	}
	// Last first, so that each finds the statement's own columns where they were.
	for _, like := range slices.Backward(s.Like) {
		if err := d.copyLike(def, like); err != nil {
			return nil, nil, err
		}
	}
	if err := checkNotMeantOutside(def.options); err != nil {
		return nil, nil, err
	}
	if s.As != nil {
		binder := d.Bind
		_, binder.ForSink = def.options[connectorOption]
		if query, _, err = binder.View(*s.As, names); err != nil {
			return nil, nil, err
		}
		def.addQuery(query)
	}
	return def, query, def.checkNames()
}

func (def *definition) columnIndex(name string) int {
	return slices.IndexFunc(def.columns, func(c column) bool { return c.Name == name })
}

// addQuery adds a query's columns. As in Flink, they follow the other declared ones,
// and a declared column takes the place of the query's of the same name.
func (def *definition) addQuery(query *bind.Query) {
	var result []column
	for _, c := range query.Columns() {
		if i := def.columnIndex(c.Name); i >= 0 {
			result = append(result, def.columns[i])
			def.columns = slices.Delete(def.columns, i, i+1)
		} else {
			result = append(result, column{Column: catalog.Column{Column: c}})
		}
	}
	def.columns = append(def.columns, result...)
}

func (def *definition) checkNames() error {
	seen := map[string]bool{}
	for _, c := range def.columns {
		if seen[c.Name] {
			return sqlerr.New(sqlerr.DuplicateColumn, "column %q specified more than once", c.Name).At(c.Position())
		}
		seen[c.Name] = true
	}
	return nil
}

// build gives a new table its definition.
func (d *draft) build(r *catalog.Relation, def *definition) error {
	if err := d.addColumns(r, def.columns); err != nil {
		return err
	}
	// The primary key is first, so that a UNIQUE of the same columns needs no index.
	slices.SortStableFunc(def.constraints, func(a, b ast.Constraint) int { return int(a.Kind) - int(b.Kind) })
	for _, c := range def.constraints {
		if err := d.addConstraint(r, c, true); err != nil {
			return err
		}
	}
	for _, index := range def.indexes {
		if err := d.addIndex(r, index); err != nil {
			return err
		}
	}
	if def.watermark != nil {
		if err := d.setWatermark(r, def.watermark); err != nil {
			return err
		}
	}
	if len(def.partitionedBy) > 0 && r.Kind != catalog.OutsideTable {
		return sqlerr.Unsupported("PARTITIONED BY on a stored table").
			WithHint("Stored tables need no partitions. Use an index for reads by those columns.").At(def.partitionedBy[0].Position())
	}
	var err error
	if r.PartitionedBy, err = keyColumns(r, def.partitionedBy, "partition key"); err != nil {
		return err
	}
	settle(r)
	return d.checkTable(r)
}

// authorizeConnector must pass before anything reaches a table's system.
func (d *draft) authorizeConnector(r *catalog.Relation) error {
	if (r.Kind == catalog.OutsideTable || r.Replicated) && !d.rights.Superuser {
		return d.rights.OnlySuperuser("define a connector")
	}
	return d.checkSecrets(r)
}

// checkTable has the engine and the connector check a table's options against its columns.
func (d *draft) checkTable(r *catalog.Relation) error {
	if err := d.authorizeConnector(r); err != nil {
		return err
	}
	traits, err := d.Describe(r)
	switch {
	case err != nil:
		return err
	case r.ReadOnly && !traits.Readable:
		return sqlerr.New(sqlerr.WrongObjectType, "source %q cannot be read", r.Name).
			WithDetail("Its connector, %q, is only for sinks.", r.Options[connectorOption])
	case r.Sink && len(traits.Writes) == 0:
		return sqlerr.New(sqlerr.WrongObjectType, "sink %q cannot be written", r.Name).
			WithDetail("Its connector, %q, cannot write with these options.", r.Options[connectorOption])
	}
	if d.noticeAll(traits.Notices); r.Replicated {
		if err := checkReplicated(r); err != nil {
			return err
		}
	}
	for i, c := range r.Columns {
		r.Columns[i].Persisted = !c.Virtual && slices.Contains(traits.WritesMetadata, c.Metadata)
	}
	if d.Check != nil && (r.Kind == catalog.OutsideTable || r.Replicated) {
		return d.Check(r)
	}
	return nil
}

// hiddenSchema holds a new table while a statement that fills it is bound.
const hiddenSchema = "pg_new"

// fill arranges for a new table to take a query's rows, once or by a job, which replaces old if that is not nil.
func (d *draft) fill(r *catalog.Relation, source *ast.Query, query *bind.Query, options map[string]string, old *catalog.Job) error {
	// While the query is bound again, the table must not hide another of its name.
	hidden := *r
	hidden.Schema = hiddenSchema
	statement := &ast.Insert{Table: nameOf(&hidden), Query: source}
	for _, c := range query.Columns() {
		statement.Columns = append(statement.Columns, ast.Ident{Name: c.Name})
	}
	d.catalog.Relations[r.ID] = &hidden
	insert, err := d.Bind.Insert(statement)
	if d.catalog.Relations[r.ID] = r; err != nil {
		return err
	}
	insert.Table = r

	continuous, err := IsJob(d.planning(), insert)
	if err != nil {
		return err
	}
	if !continuous {
		d.Tag, d.Counted, d.Fill = "SELECT", true, insert
		return nil
	}
	at := place{r.Schema, r.Name, r.Temporary}
	if !at.temporary && d.anyTemporary(insert.DependsOn) {
		if at, err = d.placeFor("job", ast.Name{Name: r.Name}, false, insert.DependsOn); err != nil {
			return err
		}
	}
	if err := d.checkJobName(at.schema, at.name); err != nil {
		return err
	}
	job := &catalog.Job{Table: r.ID}
	if old != nil {
		if err := d.checkOwns(old.ID); err != nil {
			return err
		}
		job.ID = old.ID
		d.notice("job %q starts afresh", at.name)
	}
	return d.startJob(job, at, options, []*bind.Insert{insert})
}
