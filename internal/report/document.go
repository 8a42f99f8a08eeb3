package report

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/wire"
)

// A field may be added within a version. docs/report.md describes each.
const (
	formatName    = "syncpipe-report"
	formatVersion = 1
)

// A Document is what --report writes: a Summary, and the run that it is of.
type Document struct {
	// Format comes first, since that is how a file is known for a report.
	Format         string `json:"format"`
	Version        int    `json:"version"`
	Program        string `json:"program"`
	ProgramVersion string `json:"program_version"`
	Complete       bool   `json:"complete"`
	// ExitStatus and End are nil while the run lasts.
	ExitStatus *int       `json:"exit_status"`
	Start      time.Time  `json:"start"`
	End        *time.Time `json:"end"`
	Summary    wire.Bytes `json:"summary"`

	Operands []wire.Bytes `json:"operands"`
	Options  []Option     `json:"options"`

	Scan   *scanFigures   `json:"scan,omitzero"`
	Repair *repairFigures `json:"repair,omitzero"`

	Warnings        []Message `json:"warnings"`
	WarningsOmitted int64     `json:"warnings_omitted"`
	Errors          []Message `json:"errors"`
	ErrorsOmitted   int64     `json:"errors_omitted"`
}

// An Option is one use of a flag that says what the job is.
type Option struct {
	Name  string     `json:"name"`
	Value wire.Bytes `json:"value"`
}

type scanFigures struct {
	Result      wire.Bytes   `json:"result"`
	Complete    bool         `json:"complete"`
	Equal       bool         `json:"equal"`
	Dump        bool         `json:"dump"`
	Compared    []wire.Bytes `json:"compared"`
	NotCompared []wire.Bytes `json:"not_compared"`
	Part        string       `json:"part,omitzero"`
	Live        *liveFigures `json:"live,omitzero"`
	Scanned     int64        `json:"scanned"`
	Errors      int64        `json:"errors"`
	Totals      totals       `json:",embed"`
}

type liveFigures struct {
	Rechecked    wire.Bytes `json:"rechecked,omitzero"`
	OnlyChanges  bool       `json:"only_changes"`
	LastFull     time.Time  `json:"last_full,omitzero"`
	Followed     bool       `json:"followed"`
	Rounds       int64      `json:"rounds"`
	Outstanding  int64      `json:"outstanding"`
	Unseen       int64      `json:"unseen"`
	QuietSeconds float64    `json:"quiet_seconds"`
}

type repairFigures struct {
	Result      wire.Bytes       `json:"result"`
	Complete    bool             `json:"complete"`
	DryRun      bool             `json:"dry_run"`
	Skipped     map[string]int64 `json:"skipped"`
	Failed      int64            `json:"failed"`
	Mended      int64            `json:"mended"`
	Caveats     []wire.Bytes     `json:"caveats"`
	BytesCopied *int64           `json:"bytes_copied,omitzero"`
	Totals      totals           `json:",embed"`
}

type totals struct {
	// Items leave the definitions out, so that they are the sums of the units.
	Items       opCounts `json:",embed"`
	Definitions opCounts `json:"definitions"`
	List        unitList `json:",embed"`
}

type opCounts struct {
	Create int64 `json:"create"`
	Update int64 `json:"update"`
	Delete int64 `json:"delete"`
}

type unitList struct {
	Bytes  int64         `json:"bytes"`
	Units  []unitFigures `json:"units"`
	Others *unitFigures  `json:"other_units,omitzero"`
}

type unitFigures struct {
	Name     wire.Bytes `json:"name,omitzero"`
	Count    int64      `json:"count,omitzero"`
	Complete *bool      `json:"complete,omitzero"`
	Scanned  *int64     `json:"scanned,omitzero"`
	Ops      opCounts   `json:",embed"`
	Bytes    int64      `json:"bytes"`
	Defined  bool       `json:"defined"`
	Skipped  *int64     `json:"skipped,omitzero"`
	Failed   *int64     `json:"failed,omitzero"`
}

// Begin returns the report of a run that starts now. It is not complete.
func Begin(program, version string) *Document {
	return &Document{Format: formatName, Version: formatVersion, Program: program, ProgramVersion: version, Start: now()}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Conclude notes how the run has ended. Only the statuses 0 and 1 are those of a run that has done all its work.
func (d *Document) Conclude(status int) {
	d.ExitStatus, d.End = &status, new(now())
	d.Complete = status <= 1 && (d.Scan != nil || d.Repair != nil) &&
		(d.Scan == nil || d.Scan.Complete) && (d.Repair == nil || d.Repair.Complete)
}

// SetSummary takes the figures of a stage.
func (d *Document) SetSummary(s Summary, secrets *Secrets) {
	d.Summary = wire.Bytes(secrets.Hide(s.Text()))
	if repair := s.Repair; repair != nil {
		d.Repair = &repairFigures{
			Result: d.Summary, Complete: s.Complete, DryRun: repair.DryRun, Skipped: repair.Skipped,
			Failed: repair.Failed, Mended: repair.Mended, Caveats: secrets.hideEach(repair.Caveats), Totals: s.totals(),
		}
		if s.Bytes != nil {
			d.Repair.BytesCopied = new(s.Bytes.Copied())
		}
		return
	}
	scan := s.Scan
	s.Complete = s.comparedAll()
	d.Scan = &scanFigures{
		Result: wire.Bytes(secrets.Hide(s.scanResult())), Complete: s.Complete, Equal: s.equal(), Dump: scan.Dump,
		Compared: secrets.hideEach(scan.Compared), NotCompared: secrets.hideEach(scan.NotCompared),
		Part: scan.Part, Scanned: scan.Scanned, Errors: scan.Errors, Totals: s.totals(),
	}
	if scope := scan.Scope; scope != nil {
		d.Scan.Live = &liveFigures{
			Rechecked: wire.Bytes(scope.Rechecked), OnlyChanges: scope.OnlyChanges, LastFull: scope.LastFull.UTC(), Followed: scope.Followed,
			Rounds: scope.Rounds, Outstanding: scope.Outstanding, Unseen: scope.Unseen, QuietSeconds: scope.Quiet.Seconds(),
		}
	}
}

// equal reports whether a finder has looked for every kind of difference, and none is left in what it has compared.
func (s Summary) equal() bool {
	if !s.Complete || s.Scan.Dump || s.Scan.SomeOps {
		return false
	}
	if scope := s.Scan.Scope; scope != nil && scope.Followed {
		return scope.Quiet > 0
	}
	return s.Counts.Total() == 0
}

func (s Summary) totals() totals {
	all, of := s.Counts, s.Counts.Definitions
	objects := func(op wire.Op) int64 { return of.Objects[slices.Index(wire.Ops[:], op)] }
	definitions := opCounts{of.Tables + of.Indices + objects(wire.Create), objects(wire.Update), objects(wire.Delete)}
	items := opCounts{all.Create - definitions.Create, all.Update - definitions.Update, all.Delete - definitions.Delete}
	return totals{Items: items, Definitions: definitions, List: s.Units.figures(s)}
}

// JSON spells the report, with a line end.
func (d *Document) JSON() ([]byte, error) {
	text, err := json.Marshal(d, jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}
