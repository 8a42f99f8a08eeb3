package definer

import (
	"context"
	"crypto/rand"
	"time"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
)

// PostponableIndexes returns those of a table that are quicker to build after its rows.
func (d *Definer) PostponableIndexes(ctx context.Context, name tables.Name) ([]ddl.Constraint, error) {
	if !d.server.MariaDB {
		// Once MySQL has altered a table in its shared tablespace, the definition names that tablespace for good.
		ownFiles, err := d.server.Strings(ctx, mysql.SQL("SELECT @@innodb_file_per_table"))
		if err != nil || ownFiles[0][0] == "0" {
			return nil, mysql.Classify(err)
		}
	}
	table, _, err := d.catalog.Table(ctx, name)
	if table == nil {
		return nil, mysql.Classify(err)
	}
	return table.PostponableIndexes(), nil
}

// DropIndexes drops the longest tail of the list that the server lets go. It holds on to an index that AUTO_INCREMENT or
// a foreign key needs, even that of a table which the account can't see. An account that could not add them again can drop none.
func (d *Definer) DropIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error {
	for ; len(indexes) > 0; indexes = indexes[1:] {
		err := d.alter(ctx, name, ddl.DropIndexes(indexes))
		if !mysql.IsRefusal(err) {
			return mysql.Classify(err)
		} else if mysql.CauseOf(err) != tables.Invalid {
			break // fewer would fare no better
		}
	}
	return nil
}

// UnbuiltIndexes returns what a killed run has left out of a table that it made from this definition.
// A table that differs in any other way is not that one.
func (d *Definer) UnbuiltIndexes(ctx context.Context, name tables.Name, definition *ddl.Definition) ([]ddl.Constraint, error) {
	table, _, err := d.catalog.Table(ctx, name)
	if table == nil {
		return nil, mysql.Classify(err)
	}
	definition.Rename(name.Table)
	for _, either := range []*ddl.Definition{definition, table} {
		if _, err := d.catalog.Translate(ctx, either.Translate); err != nil {
			return nil, mysql.Classify(err)
		}
	}
	rules := rulesIn(name.Database)
	rules.AcrossReleases = true // a record doesn't name its server
	differences := ddl.Comparison{Rules: rules, Skips: func(string) bool { return false }}.Compare(definition, table)
	if len(differences.Changes) > 0 {
		return nil, nil
	}
	return table.LacksIndexes(definition.PostponableIndexes()), nil
}

// AddIndexes builds those that the table lacks, in one statement.
func (d *Definer) AddIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error {
	missing, err := d.missingIndexes(ctx, name, indexes)
	if err != nil || len(missing) == 0 {
		return err
	}
	err = d.alter(ctx, name, ddl.AddIndexes(missing))
	if err != nil { // only the answer may be lost, or another run may have added some meanwhile
		if left, lookErr := d.missingIndexes(ctx, name, missing); lookErr == nil && len(left) < len(missing) {
			return d.AddIndexes(ctx, name, left)
		}
	}
	return mysql.Classify(err)
}

func (d *Definer) missingIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) ([]ddl.Constraint, error) {
	table, _, err := d.catalog.Table(ctx, name)
	if table == nil {
		return nil, mysql.Classify(err)
	}
	return table.LacksIndexes(indexes), nil
}

// alterPoll is how often the server is asked about a statement whose connection is lost.
const alterPoll = 250 * time.Millisecond

// alter returns only once the statement has ended. A server says nothing while it builds an index, so --timeout
// may cut the connection. The server goes on all the same, and a comment lets us find the statement in its list.
func (d *Definer) alter(ctx context.Context, name tables.Name, clauses string) error {
	mark := rand.Text()
	// With foreign_key_checks off, a server may drop an index that a foreign key needs.
	err := d.runOnTable(ctx, "ALTER TABLE /* "+mark+" */ "+name.Quoted()+" "+clauses, true)
	if err == nil || mysql.IsRefusal(err) {
		return err
	}
	for {
		search := mysql.SQL("SELECT ID FROM information_schema.PROCESSLIST WHERE ID<>CONNECTION_ID() AND INFO LIKE ").Bind("%" + mark + "%")
		running, listErr := d.server.Strings(ctx, search)
		if listErr != nil || len(running) == 0 {
			return err
		}
		select {
		case <-time.After(alterPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
