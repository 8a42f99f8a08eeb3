package binlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/replication"
)

// An unusableError says why a server's log can't be followed at all, and what would mend that.
type unusableError string

func (e unusableError) Error() string { return string(e) }

// A lostError says why a feed can't go on at its old position.
type lostError string

func (e lostError) Error() string { return string(e) }

// Open does the work of finder.Job's Watch for one server. ctx must last as long as the feed.
func Open(ctx context.Context, server *mysql.Server, scope Scope, position string, changes finder.Changes) (finder.Feed, error) {
	f, err := open(ctx, server, scope, position, changes)
	if lost, ok := errors.AsType[lostError](err); ok {
		// The gap is told last, so that its comparison starts after the new position is taken.
		changes.Reached("")
		f, err = open(ctx, server, scope, "", changes)
		changes.Gap("", fmt.Sprintf("%s %s, so all is compared again", server.Label, lost))
	}
	if unusable, ok := errors.AsType[unusableError](err); ok {
		tellBlind(changes, server, string(unusable))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return f, nil
}

func tellBlind(changes finder.Changes, server *mysql.Server, why string) {
	changes.Blind(finder.Item{}, fmt.Sprintf("the tables are compared repeatedly and in full, since the %s %s", server.Label, why))
}

func open(ctx context.Context, server *mysql.Server, scope Scope, position string, changes finder.Changes) (*feed, error) {
	commits, err := checkServer(ctx, server)
	if err != nil {
		return nil, err
	}
	start, err := startingPoint(ctx, commits, position)
	if err != nil {
		return nil, err
	}
	scope.Forget()
	f := &feed{server: server, changes: changes, commits: commits, reader: newReader(server, scope, start), requests: make(chan catchUp)}
	if err := f.checkOmissions(ctx); err != nil {
		return nil, err
	}
	if f.dump, err = startDump(ctx, server, start.At); err != nil {
		return nil, explainRefusal(server.Wrap(err), false)
	}
	if err := f.begin(ctx, start); err != nil {
		f.dump.close()
		return nil, explainRefusal(err, position != "")
	}
	return f, nil
}

// checkServer fails with an unusableError if the server's settings or the account's privileges rule a feed out.
func checkServer(ctx context.Context, server *mysql.Server) (commitWatch, error) {
	rows, err := server.Strings(ctx, mysql.SQL("SELECT @@log_bin, @@max_user_connections"))
	if err != nil {
		return commitWatch{}, err
	}
	if rows[0][0] != "1" {
		return commitWatch{}, unusableError("has no binary log; with log_bin and binlog_format=ROW, only what changes would be read")
	}
	// The log takes one for good, and the finder and the repair each need another.
	const neededConnections = 3
	if limit, _ := strconv.Atoi(rows[0][1]); limit > 0 && limit < neededConnections {
		return commitWatch{}, unusableError(fmt.Sprintf("allows too few connections to read its binary log; raise max_user_connections to %d", neededConnections))
	}
	return newCommitWatch(ctx, server)
}

func startingPoint(ctx context.Context, commits commitWatch, position string) (bookmark, error) {
	identity, err := readIdentity(ctx, commits.server)
	if err != nil {
		return bookmark{}, err
	}
	end, err := replication.ReadLogPosition(ctx, commits.server)
	if err != nil {
		return bookmark{}, err
	}
	if end.File == "" {
		return bookmark{}, errPrivileges
	}
	if position == "" {
		at, err := commits.present(ctx, end)
		return bookmark{Server: identity, At: at}, err
	}
	saved, ok := parseBookmark(position)
	switch {
	case !ok || saved.At.Offset > math.MaxUint32:
		return saved, lostError("can't be asked for the saved position")
	case saved.Server != identity:
		return saved, lostError("is another server than before, as after a failover")
	case !end.Reaches(saved.At):
		return saved, errReset
	}
	return saved, nil
}

const errReset = lostError("has had its binary log reset")

func readIdentity(ctx context.Context, server *mysql.Server) (string, error) {
	query := "SELECT CONCAT(@@GLOBAL.server_id, ' ', @@server_uuid)"
	if server.MariaDB {
		query = "SELECT @@GLOBAL.server_id"
	}
	rows, err := server.Strings(ctx, mysql.SQL(query))
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

const errPrivileges = unusableError("doesn't let the account read its binary log; grant it REPLICATION SLAVE and REPLICATION CLIENT on *.*")

// explainRefusal sorts the errors with which a dump can start.
func explainRefusal(err error, resumes bool) error {
	switch number := refusalOf(err); {
	case number == protocol.ER_SPECIFIC_ACCESS_DENIED_ERROR, number == protocol.ER_ACCESS_DENIED_ERROR:
		return errPrivileges
	case number == protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG && resumes:
		return lostError("no longer has the part of its binary log that was next: it has been purged or reset")
	}
	return err
}
