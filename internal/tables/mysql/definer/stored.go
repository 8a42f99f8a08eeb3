package definer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/stored"
	"syncpipe/internal/wire"
)

// applyStored makes, replaces or drops a view, a routine, a trigger or an event.
func (d *Definer) applyStored(ctx context.Context, kind stored.Kind, record wire.Object) ([]string, error) {
	name, err := tables.ParseName(record.Name)
	if err != nil {
		return nil, refuse(err)
	}
	if record.Op == wire.Delete {
		return nil, d.drop(ctx, kind, name)
	}
	object, err := readStored(kind, name, record)
	if err != nil {
		return nil, err
	}
	notes, err := d.catalog.Translate(ctx, object.Translate)
	if err != nil {
		return nil, err
	}
	existing, err := d.catalog.Stored(ctx, kind, name)
	if err != nil {
		return nil, err
	}
	if err := d.checkReplaceable(name, object, existing, record); err != nil {
		return nil, err
	}
	ofDefiner, err := d.noteDefiner(ctx, object)
	if err != nil {
		return nil, err
	}
	notes = append(notes, ofDefiner...)
	if existing == nil {
		err = d.create(ctx, name.Database, object, false)
	} else {
		err = d.replace(ctx, name, object, existing)
	}
	switch {
	case mysql.ErrorNumber(err) == specificPrivilegeNeeded:
		return notes, fmt.Errorf("%w; an object keeps its DEFINER, and it takes that privilege to name another account", err)
	case mysql.ErrorNumber(err) == noSuchDefiner:
		return notes, fmt.Errorf("%w; it uses a view or a function that runs as that account, so create the account and run the job again", err)
	case err != nil:
		return notes, err
	}
	if kind.IsRoutine() && existing != nil && !d.server.MariaDB {
		notes = append(notes, "MySQL drops a routine to replace it, so any grants on this one alone must be given again")
	}
	return append(notes, d.noteRewriting(ctx, name, object)...), nil
}

func readStored(kind stored.Kind, name tables.Name, record wire.Object) (*stored.Object, error) {
	var settings stored.Settings
	if err := readSettings(record, &settings); err != nil {
		return nil, err
	}
	sql, err := readDefinition(record)
	if err != nil {
		return nil, err
	}
	object, err := stored.Parse(kind, sql, settings)
	if err != nil {
		return nil, refuse(err)
	}
	return object, checkName(name, object.Name())
}

// checkReplaceable returns errAlreadyThere if there is no need.
func (d *Definer) checkReplaceable(name tables.Name, object, existing *stored.Object, record wire.Object) error {
	if existing == nil {
		return nil
	}
	tableOf := func(o *stored.Object) tables.Name { return d.server.Fold(tables.Name{Table: o.Table()}) }
	if object.Kind == stored.Trigger && tableOf(object) != tableOf(existing) {
		return refusef("the target's trigger of that name is on the table %s; drop or rename it first", existing.Table())
	}
	isToBeEnabled := slices.Contains(record.Why, stored.WhyLeftDisabled) && object.IsLeftDisabled(existing)
	if len(object.Changes(existing, rulesIn(name.Database))) == 0 && !slices.Contains(record.Why, stored.WhyOrder) && !isToBeEnabled {
		return errAlreadyThere
	}
	return nil
}

func (d *Definer) drop(ctx context.Context, kind stored.Kind, name tables.Name) error {
	existing, err := d.catalog.Stored(ctx, kind, name)
	isUnreadable := tables.CauseOf(err) == tables.Invalid
	if err != nil && !isUnreadable {
		return err
	} else if err == nil && existing == nil {
		return errAlreadyGone
	}
	return d.runner.Run(ctx, Step{SQL: "DROP " + kind.Keyword() + " " + name.Quoted()})
}

// replace puts the old object back if the server refuses the new one. Only a view is replaced in one step.
func (d *Definer) replace(ctx context.Context, name tables.Name, object, old *stored.Object) error {
	// MariaDB's OR REPLACE keeps the grants on a routine.
	inOneStatement := object.Kind == stored.View || d.server.MariaDB
	step, err := d.creation(ctx, name.Database, object, inOneStatement)
	if err != nil {
		return err
	}
	if !inOneStatement {
		drop := Step{SQL: "DROP " + object.Kind.Keyword() + " " + name.Quoted(), Unscriptable: step.Unscriptable}
		if err := d.runner.Run(ctx, drop); err != nil {
			return err
		}
	}
	refusal := d.runInDatabase(ctx, name.Database, object.Settings.DatabaseCollation, step)
	if !mysql.IsRefusal(refusal) {
		return refusal
	}
	left, err := d.catalog.Stored(ctx, object.Kind, name)
	if err == nil && left == nil {
		err = d.create(ctx, name.Database, old, false)
	}
	if err != nil {
		return refusef("%w; the old one can't be put back (%w), and was: %s", refusal, err, old.Definition())
	}
	return refusal
}

func (d *Definer) create(ctx context.Context, database string, object *stored.Object, orReplace bool) error {
	step, err := d.creation(ctx, database, object, orReplace)
	if err != nil {
		return err
	}
	return d.runInDatabase(ctx, database, object.Settings.DatabaseCollation, step)
}

// runInDatabase gives the database a default collation for the length of a step, unless that is "".
// No statement can say otherwise which one a routine's parameters and variables are to have.
func (d *Definer) runInDatabase(ctx context.Context, name, collation string, step Step) error {
	if collation == "" {
		return d.runner.Run(ctx, step)
	}
	usual, err := d.database(ctx, name)
	if err != nil {
		return err
	} else if usual == nil || ddl.UsualName(usual.Collation) == ddl.UsualName(collation) {
		return d.runner.Run(ctx, step)
	}
	meanwhile := *usual
	meanwhile.Collation = collation
	if err := d.runner.Run(ctx, Step{SQL: meanwhile.SQL(usual), Unscriptable: step.Unscriptable}); err != nil {
		return err
	}
	refusal := d.runner.Run(ctx, step)
	if err := d.runner.Run(ctx, Step{SQL: usual.SQL(&meanwhile)}); err != nil {
		return refusef("the database is left with the collation %s in place of %s; run the job again: %w", collation, usual.Collation, err)
	}
	return refusal
}

// withASCIITrailBytes are the character sets in which a character's second byte can look like a backslash or a backtick.
var withASCIITrailBytes = []string{"big5", "cp932", "gb18030", "gbk", "sjis"}

// creation returns the step that makes an object in a session like the one that first made it.
func (d *Definer) creation(ctx context.Context, database string, object *stored.Object, orReplace bool) (Step, error) {
	sql, settings := object.SQL(orReplace), object.Settings
	step := Step{Setup: []*mysql.Statement{mysql.SQL("USE ", tables.Quote(database))}, SQL: sql}
	if settings.Charset != "" && settings.Charset != "utf8mb4" {
		convert := mysql.SQL("SELECT CAST(CONVERT(").Bind(sql).Add(" USING ", tables.Quote(settings.Charset), ") AS BINARY)")
		rows, err := d.server.Strings(ctx, convert)
		if err != nil {
			return Step{}, err
		}
		step.SQL = rows[0][0]
		if strings.Count(step.SQL, "?") > strings.Count(sql, "?") {
			return Step{}, refusef("the definition has characters that its character set %s lacks", settings.Charset)
		}
	}
	// One statement sets them all, since each can change how the next would be read.
	set := mysql.SQL("SET foreign_key_checks=1")
	if settings.SQLMode != nil {
		set.Add(", sql_mode=").Bind(*settings.SQLMode)
	}
	for _, variable := range [][2]string{{"time_zone", settings.TimeZone}, {"character_set_client", settings.Charset}, {"collation_connection", settings.Collation}} {
		if name, value := variable[0], variable[1]; value != "" {
			set.Add(", ", name, "=").Bind(value)
		}
	}
	step.Setup = append(step.Setup, set)
	switch {
	case object.IsPLSQL():
		step.Unscriptable = "it is in Oracle mode"
	case object.HasBackslashInName():
		step.Unscriptable = "a name in it has a backslash"
	case step.SQL != sql && slices.Contains(withASCIITrailBytes, strings.ToLower(settings.Charset)):
		step.Unscriptable = "it has text in " + settings.Charset
	}
	return step, nil
}

// noteDefiner tells of a definer that the target lacks. The object keeps it: with another, it would run with other rights.
func (d *Definer) noteDefiner(ctx context.Context, object *stored.Object) ([]string, error) {
	user, host := object.Definer()
	if user == "" {
		return nil, nil
	}
	account := strings.TrimSuffix(user+"@"+host, "@")
	has, err := d.catalog.HasAccount(ctx, user, host)
	switch {
	case mysql.CauseOf(err) == tables.Denied:
		return []string{"make sure that the target has its definer " + account + "; this account may not look"}, nil
	case err != nil || has:
		return nil, err
	}
	return []string{"the target has no account " + account + ", which stays its definer; until you create that, whatever runs with the definer's rights fails"}, nil
}

// noteRewriting tells if the server hasn't stored what it was given. The object is made by then, so an error only ends the check.
func (d *Definer) noteRewriting(ctx context.Context, name tables.Name, object *stored.Object) []string {
	if d.planned != nil {
		return nil
	}
	made, err := d.catalog.Stored(ctx, object.Kind, name)
	if err != nil {
		return []string{"it was made, but can't be read back: " + err.Error()}
	} else if made == nil {
		return []string{"it was made, but is gone again, as happens to an event whose time has passed"}
	}
	rules := rulesIn(name.Database)
	rules.AcrossReleases = true
	if changes := object.Changes(made, rules); len(changes) > 0 {
		return []string{"the target has stored it in other words, which tblhash --schema will report: " + strings.Join(changes, "; ")}
	}
	return nil
}
