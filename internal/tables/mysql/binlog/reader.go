package binlog

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	events "github.com/go-mysql-org/go-mysql/replication"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/replication"
)

// everything is the unit that stands for the whole job.
const everything = ""

// A reader turns events into news, and keeps that by transaction until it is given.
type reader struct {
	server   *mysql.Server
	scope    Scope
	identity string
	parser   *events.BinlogParser
	// bodies has the rows of the events just parsed. Only those of the job's tables are decoded.
	bodies map[*events.RowsEvent][]byte

	// at is the end of the last event, and begun the time of its file's first.
	at    replication.LogPosition
	begun uint32
	// checksummed says that the events of this file end in a checksum.
	checksummed bool
	// inStatement says that rows are to come which can't be read without an earlier event.
	inStatement bool
	current     *transaction
	// pending has the transactions with something to give, in order and with none left out.
	pending []*transaction
	// weight is that of all the news that is held.
	weight int

	// preparing collects the news of an XA transaction, and prepared keeps it by id until its commit.
	preparing *news
	prepared  map[string]*news
	endedXA   string

	layouts      map[tables.Name]*layout
	programs     *programs
	programsAsOf replication.LogPosition
	// justRedefined says that the last event has changed definitions, and unsettled that such a change may not show yet.
	justRedefined, unsettled bool
}

func newReader(server *mysql.Server, scope Scope, start bookmark) *reader {
	r := &reader{
		server: server, scope: scope, identity: start.Server, at: start.At, programsAsOf: start.ProgramsAsOf, parser: events.NewBinlogParser(),
		bodies: map[*events.RowsEvent][]byte{}, prepared: map[string]*news{}, layouts: map[tables.Name]*layout{},
		current: &transaction{start: start.At}, // it stands for all that is before the start
	}
	if server.MariaDB {
		r.parser.SetFlavor(protocol.MariaDBFlavor)
	}
	r.parser.SetTimestampStringLocation(time.UTC)
	r.parser.SetPayloadDecoderConcurrency(1)
	r.parser.SetTableMapOptionalMetaDecodeFunc(func([]byte) error { return nil }) // few servers write it, so we go by the schema
	r.parser.SetRowsEventDecodeFunc(func(event *events.RowsEvent, data []byte) error {
		headerSize, err := event.DecodeHeader(data)
		r.bodies[event] = data[headerSize:]
		return err
	})
	return r
}

func isHeartbeat(data []byte) bool {
	var header events.EventHeader
	return header.Decode(data) == nil && (header.EventType == events.HEARTBEAT_EVENT || header.EventType == events.HEARTBEAT_LOG_EVENT_V2)
}

// read takes the next event.
func (r *reader) read(ctx context.Context, data []byte) error {
	var header events.EventHeader
	if err := header.Decode(data); err != nil {
		return err
	}
	advance(&r.at, header.LogPos)
	r.justRedefined = false
	defer clear(r.bodies)
	if event, ok := r.parse(data); !ok {
		r.gapOfAll(fmt.Sprintf("has an event in its binary log that can't be read (%s)", header.EventType))
	} else if err := r.handle(ctx, event); err != nil {
		return err
	}
	if len(r.pending) == 0 || r.pending[len(r.pending)-1] != r.current {
		r.pending = append(r.pending, r.current)
	}
	if !r.inStatement && r.begun != 0 {
		r.current.end = bookmark{Server: r.identity, At: r.at, Begun: r.begun}
	}
	return nil
}

// parse keeps go-mysql's errors to itself, since they quote the rows. On some events it panics.
func (r *reader) parse(data []byte) (event *events.BinlogEvent, ok bool) {
	defer func() { ok = recover() == nil && ok }()
	event, err := r.parser.Parse(data)
	return event, err == nil
}

// inert has the events that change no row, or only prepare for one that does.
var inert = []events.EventType{
	events.STOP_EVENT, events.INTVAR_EVENT, events.RAND_EVENT, events.USER_VAR_EVENT, events.XID_EVENT,
	events.BEGIN_LOAD_QUERY_EVENT, events.APPEND_BLOCK_EVENT, events.DELETE_FILE_EVENT, events.IGNORABLE_EVENT,
	events.ROWS_QUERY_EVENT, events.PREVIOUS_GTIDS_EVENT, events.TRANSACTION_CONTEXT_EVENT, events.VIEW_CHANGE_EVENT,
	events.MARIADB_ANNOTATE_ROWS_EVENT, events.MARIADB_BINLOG_CHECKPOINT_EVENT, events.MARIADB_GTID_LIST_EVENT, events.MARIADB_START_ENCRYPTION_EVENT,
}

func (r *reader) handle(ctx context.Context, event *events.BinlogEvent) error {
	switch e := event.Event.(type) {
	case *events.RotateEvent:
		r.at, r.begun, r.inStatement = replication.LogPosition{File: string(e.NextLogName), Offset: e.Position}, 0, false
	case *events.FormatDescriptionEvent:
		r.begun, r.checksummed = max(event.Header.Timestamp, 1), e.ChecksumAlgorithm == events.BINLOG_CHECKSUM_ALG_CRC32
	case *events.GTIDEvent, *events.GtidTaggedLogEvent:
		r.beginTransaction()
	case *events.MariadbGTIDEvent:
		r.beginTransaction()
		const preparesXA = 64
		if e.Flags&preparesXA != 0 {
			r.preparing = &news{}
		}
	case *events.TableMapEvent:
		r.inStatement = true
	case *events.RowsEvent:
		r.inStatement = e.Flags&events.RowsEventStmtEndFlag == 0
		return r.readRows(ctx, e)
	case *events.QueryEvent:
		if rest, isXA := bytes.CutPrefix(e.Query, []byte("XA ")); isXA {
			r.readXA(strings.ToLower(string(rest)))
			return nil
		}
		return r.readStatement(ctx, string(e.Schema), string(e.Query), sqlModeOf(e.StatusVars))
	case *events.ExecuteLoadQueryEvent:
		return r.readLoad(ctx, e, event.RawData)
	case *events.TransactionPayloadEvent:
		for _, inner := range e.Events {
			if err := r.handle(ctx, inner); err != nil {
				return err
			}
		}
	default:
		r.handleOther(event)
	}
	return nil
}

func (r *reader) handleOther(event *events.BinlogEvent) {
	switch kind := event.Header.EventType; {
	case kind == events.XA_PREPARE_LOG_EVENT:
		onePhase := event.RawData[events.EventHeaderSize] != 0
		if r.preparing != nil {
			r.prepared[r.endedXA], r.preparing = r.preparing, nil
		}
		if onePhase {
			r.commitXA(r.endedXA)
		}
	case kind == events.INCIDENT_EVENT:
		r.gapOfAll("says that its binary log lacks some changes")
	case !slices.Contains(inert, kind) && event.Header.Flags&events.LOG_EVENT_IGNORABLE_F == 0:
		r.gapOfAll(fmt.Sprintf("has an event of an unknown type in its binary log (%d)", kind))
	}
}

func (r *reader) beginTransaction() {
	r.current, r.inStatement = &transaction{start: r.at}, false
	r.weight += transactionWeight
	r.current.weight = transactionWeight
	if r.preparing != nil { // the last one has ended without an XA PREPARE
		r.current.merge(r.preparing)
		r.preparing = nil
	}
	if r.unsettled {
		r.forget()
	}
}

const transactionWeight = 200

// readXA takes what follows "XA ". An XA transaction's rows are logged when it is prepared, and show when it is committed.
func (r *reader) readXA(statement string) {
	switch verb, id, _ := strings.Cut(statement, " "); verb {
	case "start":
		r.preparing = &news{}
	case "end":
		r.endedXA = id
	case "commit":
		r.commitXA(id)
	case "rollback":
		if held := r.prepared[id]; held != nil {
			r.weight -= held.weight
			delete(r.prepared, id)
		}
	}
}

func (r *reader) commitXA(id string) {
	r.current.commitsXA = id
	held := r.prepared[id]
	if held == nil {
		r.gapOfAll("has committed an XA transaction that was prepared before its binary log was followed")
		return
	}
	delete(r.prepared, id)
	r.current.merge(held)
}

// news returns where the news of the present event belongs.
func (r *reader) news() *news {
	if r.preparing != nil {
		return r.preparing
	}
	return &r.current.news
}

// gapOfAll takes what the server has done.
func (r *reader) gapOfAll(what string) {
	r.news().gap(fmt.Sprintf("%s %s, so all is compared again", r.server.Label, what), everything)
}

// forget drops what is known of definitions.
func (r *reader) forget() {
	r.scope.Forget()
	clear(r.layouts)
	r.programs = nil
}

// give passes on the news of the first pending transactions, and returns the position after them, if they have one.
func (r *reader) give(count int, changes finder.Changes) (reached bookmark) {
	var all news
	for _, t := range r.pending[:count] {
		if t.changesDefinitions {
			r.forget()
		}
		all.merge(&t.news)
		if t.end.At.File != "" {
			reached = t.end
		}
		t.news, t.changesDefinitions = news{}, false // more of it may follow
	}
	all.tell(changes)
	r.weight -= all.weight
	r.pending = slices.Delete(r.pending, 0, count)
	r.unsettled = slices.ContainsFunc(r.pending, func(t *transaction) bool { return t.changesDefinitions })
	if !reached.At.Reaches(r.programsAsOf) {
		reached.ProgramsAsOf = r.programsAsOf
	}
	return reached
}
