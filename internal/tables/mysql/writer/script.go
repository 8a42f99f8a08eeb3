package writer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/definer"
	"syncpipe/internal/wire"
)

// A Script stands in for a Target. It prints SQL for the mysql client, and changes nothing.
// It answers questions as the server would once the script so far had run. It
// takes one transaction at a time, and prints them all as one.
//
// The script runs with foreign key checks off. It fails before its COMMIT if there
// are more rows without a parent than there were.
type Script struct {
	target *Target // is only read from
	out    io.Writer
	// err is the first error in writing. Nothing is written after it.
	err error

	overlay *overlay
	definer *definer.Definer
	// planned holds the tables that the script creates, under folded names.
	planned     map[tables.Name]*ddl.Definition
	plannedKeys []*tables.ForeignKey

	// started says that the session's settings have been printed.
	started, inTransaction bool
	// guarded are the foreign keys whose orphans are counted before the COMMIT.
	guarded []*tables.ForeignKey
}

// NewScript takes over a Target.
func NewScript(target *Target, out io.Writer) *Script {
	s := &Script{target: target, out: out, overlay: newOverlay(), planned: map[tables.Name]*ddl.Definition{}}
	s.definer = definer.NewDryRun(target.server, s)
	return s
}

// Close ends the connections, and frees the disk space.
func (s *Script) Close() {
	s.overlay.close()
	s.target.Close()
}

// Label names the server in messages.
func (s *Script) Label() string { return s.target.Label() }

// FoldName is the server's.
func (s *Script) FoldName(name tables.Name) tables.Name { return s.target.FoldName(name) }

// MaxPacket is the server's.
func (s *Script) MaxPacket() int { return s.target.MaxPacket() }

// MaxStatement is the server's.
func (s *Script) MaxStatement() int { return s.target.MaxStatement() }

// Weigh is the server's.
func (s *Script) Weigh(column *tables.Column, v wire.Value) (size int, alone bool) {
	return s.target.Weigh(column, v)
}

// SeesAll is the server's.
func (s *Script) SeesAll(ctx context.Context, database string) (bool, error) {
	return s.target.SeesAll(ctx, database)
}

// ReadRules gives the server's foreign keys their rules.
func (s *Script) ReadRules(ctx context.Context, relations *tables.Relations) error {
	return s.target.ReadRules(ctx, relations)
}

// Table returns nil if neither the server nor the script has such a table.
func (s *Script) Table(ctx context.Context, name tables.Name) (*tables.Table, error) {
	if definition := s.planned[s.FoldName(name)]; definition != nil {
		return definition.Table(name.Database), nil
	}
	return s.target.Table(ctx, name)
}

// Relations returns the foreign keys of the server and of the script.
func (s *Script) Relations(ctx context.Context) (*tables.Relations, error) {
	relations, err := s.target.Relations(ctx)
	if err != nil {
		return nil, err
	}
	return tables.NewRelations(slices.Concat(relations.All, s.plannedKeys)), nil
}

// Settle ends the script's transaction.
func (s *Script) Settle() error {
	s.commit()
	return cmp.Or(s.failure(), s.target.Settle())
}

func (s *Script) write(text []byte) {
	if s.err == nil {
		_, s.err = s.out.Write(text)
	}
}

func (s *Script) print(statement string) { s.write([]byte(statement + ";\n")) }

func (s *Script) failure() error { return tables.WithCause(tables.Fatal, s.err) }

func (s *Script) start() {
	if !s.started {
		s.started = true
		s.print("SET NAMES utf8mb4")
		s.print("SET " + strings.Join(mysql.SessionVariables, ", ") + ", foreign_key_checks=0")
		s.target.replicas.warnOfLog()
		if s.target.replicas.unlogged {
			s.print("SET sql_log_bin=0")
		}
	}
}

func (s *Script) begin() {
	s.start()
	if !s.inTransaction {
		s.inTransaction = true
		s.print("START TRANSACTION")
	}
}

func (s *Script) isGuarded(key *tables.ForeignKey) bool { return containsKey(s.guarded, key) }

func containsKey(keys []*tables.ForeignKey, key *tables.ForeignKey) bool {
	wanted := key.String()
	return slices.ContainsFunc(keys, func(other *tables.ForeignKey) bool { return other.String() == wanted })
}

// guard counts the orphans of a foreign key, before the first change that could make one.
func (s *Script) guard(key *tables.ForeignKey) {
	s.guarded = append(s.guarded, key)
	s.print(fmt.Sprintf("SET @orphans%d=%s", len(s.guarded), countOrphans(key)))
}

func (s *Script) commit() {
	if !s.inTransaction {
		return
	}
	for i, key := range s.guarded {
		s.write([]byte("-- Fails with \"more than 1 row\" if a row has lost its parent.\n"))
		s.print(fmt.Sprintf("SET @guard=(SELECT 1 UNION SELECT 2 FROM DUAL WHERE @orphans%d<%s)", i+1, countOrphans(key)))
	}
	s.print("COMMIT")
	s.inTransaction, s.guarded = false, nil
}

// countOrphans is an expression for the number of children without a parent.
func countOrphans(key *tables.ForeignKey) string {
	var notNull, joined []string
	for i, name := range key.ChildColumns {
		notNull = append(notNull, "c."+tables.Quote(name)+" IS NOT NULL")
		joined = append(joined, "p."+tables.Quote(key.ParentColumns[i])+"=c."+tables.Quote(name))
	}
	return fmt.Sprintf("(SELECT COUNT(*) FROM %s c WHERE %s AND NOT EXISTS (SELECT 1 FROM %s p WHERE %s))",
		key.Child.Quoted(), strings.Join(notNull, " AND "), key.Parent.Quoted(), strings.Join(joined, " AND "))
}
