package replication

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables/mysql"
)

// A LogPosition is a place in one server's binary log. Its File is "" if it is not known.
type LogPosition struct {
	File   string
	Offset uint64
}

// split takes "binlog.000012" apart. The number outgrows its six digits, so names don't sort as text.
func (p LogPosition) split() (log string, number uint64) {
	dot := strings.LastIndexByte(p.File, '.')
	number, _ = strconv.ParseUint(p.File[dot+1:], 10, 64)
	return p.File[:dot+1], number
}

// Reaches reports whether p is at or past another position of the same log.
func (p LogPosition) Reaches(other LogPosition) bool {
	log, number := p.split()
	otherLog, otherNumber := other.split()
	order := cmp.Or(cmp.Compare(number, otherNumber), cmp.Compare(p.Offset, other.Offset))
	return p.File != "" && log == otherLog && order >= 0
}

// ReadLogPosition returns the end of a server's log, if it has one and the account may see it.
func ReadLogPosition(ctx context.Context, server *mysql.Server) (LogPosition, error) {
	status, err := readLogStatus(ctx, server)
	return status.logEnd(), err
}

// A logStatus describes a server's binary log. It is empty if there is none, or the account may not see it.
type logStatus struct{ fields }

func readLogStatus(ctx context.Context, server *mysql.Server) (logStatus, error) {
	statement := "SHOW BINARY LOG STATUS"
	if server.MariaDB || server.Version < saysBinaryLog {
		statement = "SHOW MASTER STATUS"
	}
	rows, _, err := show(ctx, server, statement)
	if len(rows) == 0 {
		return logStatus{}, err
	}
	return logStatus{rows[0]}, nil
}

func (s logStatus) logEnd() LogPosition {
	return LogPosition{File: s.fields["file"], Offset: s.number("position")}
}

// filters lists the rules by which changes stay out of the log, and so reach no replica.
func (s logStatus) filters() []string {
	var rules []string
	for _, name := range []string{"binlog_do_db", "binlog_ignore_db"} {
		if value := s.fields[name]; value != "" {
			rules = append(rules, name+"="+value)
		}
	}
	return rules
}

// A gtidSet has the numbers of transactions, in rising ranges, by their origin. On MySQL an origin is
// a server's UUID, with the tag if there is one. On MariaDB it is "domain-server", and has one range from 1.
type gtidSet map[string][]numberRange

type numberRange struct{ first, last uint64 }

// parseMySQLSet reads "uuid:1-5:8:tag:1-2,uuid:3".
func parseMySQLSet(text string) gtidSet {
	set := gtidSet{}
	for entry := range strings.SplitSeq(text, ",") {
		parts := strings.Split(strings.TrimSpace(entry), ":")
		origin := parts[0]
		for _, part := range parts[1:] {
			from, to, _ := strings.Cut(part, "-")
			first, err := strconv.ParseUint(from, 10, 64)
			if err != nil {
				origin = parts[0] + ":" + part
				continue
			}
			last, _ := strconv.ParseUint(cmp.Or(to, from), 10, 64)
			set[origin] = append(set[origin], numberRange{first, last})
		}
	}
	return set
}

// parseMariaDBSet reads "0-1-42,7-2-5". Of several numbers for an origin it keeps the highest.
func parseMariaDBSet(text string) gtidSet {
	set := gtidSet{}
	for entry := range strings.SplitSeq(text, ",") {
		dash := strings.LastIndexByte(entry, '-')
		if dash < 0 {
			continue
		}
		origin := strings.TrimSpace(entry[:dash])
		last, _ := strconv.ParseUint(entry[dash+1:], 10, 64)
		set[origin] = []numberRange{{1, max(last, set.highest(origin))}}
	}
	return set
}

func (s gtidSet) highest(origin string) uint64 {
	ranges := s[origin]
	if len(ranges) == 0 {
		return 0
	}
	return ranges[len(ranges)-1].last
}

// covers reports whether s has all that wanted has from an origin. What comes before the first
// transaction of s doesn't count: a replica that was filled from a dump may have no record of it.
func (s gtidSet) covers(wanted gtidSet, origin string) bool {
	have := s[origin]
	if len(have) == 0 {
		return len(wanted[origin]) == 0
	}
	for _, want := range wanted[origin] {
		want.first = max(want.first, have[0].first)
		contains := func(r numberRange) bool { return r.first <= want.first && want.last <= r.last }
		if want.first <= want.last && !slices.ContainsFunc(have, contains) {
			return false
		}
	}
	return true
}

// hasDomain reports whether a set of MariaDB's has a transaction in a domain.
func (s gtidSet) hasDomain(domain string) bool {
	for origin := range s {
		if strings.HasPrefix(origin, domain+"-") {
			return true
		}
	}
	return false
}

// readSet returns an empty set from a server that has no GTIDs.
func readSet(ctx context.Context, server *mysql.Server, expression string) (gtidSet, error) {
	rows, err := server.Strings(ctx, mysql.SQL("SELECT ", expression))
	switch {
	case isRefused(err):
		return gtidSet{}, nil
	case err != nil:
		return nil, err
	case server.MariaDB:
		return parseMariaDBSet(rows[0][0]), nil
	}
	return parseMySQLSet(rows[0][0]), nil
}

// readLogged returns the transactions that a server's replicas are to get.
func readLogged(ctx context.Context, server *mysql.Server) (gtidSet, error) {
	if server.MariaDB {
		return readSet(ctx, server, "@@global.gtid_binlog_state")
	}
	// In any other mode, the set may stand still while the server writes.
	return readSet(ctx, server, "IF(@@global.gtid_mode='ON',@@global.gtid_executed,'')")
}

// readApplied returns the transactions that a replica has carried out.
func readApplied(ctx context.Context, server *mysql.Server) (gtidSet, error) {
	if server.MariaDB {
		// The first has only the last transaction of each domain, and channels may share a domain.
		return readSet(ctx, server, "CONCAT_WS(',',@@global.gtid_slave_pos,@@global.gtid_binlog_state)")
	}
	return readSet(ctx, server, "@@global.gtid_executed")
}

// A position is how far a source has come, in each of the ways that it tells.
type position struct {
	log   LogPosition
	gtids gtidSet
}

// isCoveredOnMariaDB reports whether a replica has applied the transactions from an origin. It may remember
// only the last of a domain, so a later one of that domain, from any server in the source's log, proves it too.
func (p position) isCoveredOnMariaDB(applied gtidSet, origin string) bool {
	domain, _, _ := strings.Cut(origin, "-")
	for other := range p.gtids {
		if strings.HasPrefix(other, domain+"-") && applied.highest(other) >= p.gtids.highest(origin) {
			return true
		}
	}
	return false
}
