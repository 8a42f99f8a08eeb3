package binlog

import (
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/replication"
)

// A commitWatch tells which logged transactions show to other sessions. A server sends a
// transaction before it commits it, and with semi-synchronous replication long before.
type commitWatch struct {
	server *mysql.Server
	// ordered says that transactions commit in the order of the log.
	ordered bool
}

// A horizon parts the transactions that are sure to show from those that may not.
type horizon struct {
	// shown is how far MariaDB has committed its log.
	shown replication.LogPosition
	// unfinished is how many transactions MySQL may have logged and not committed. They are the log's last.
	unfinished int64
}

const errUntold = unusableError("doesn't tell when a logged transaction is committed, as MySQL 5.7 and MariaDB do")

func newCommitWatch(ctx context.Context, server *mysql.Server) (commitWatch, error) {
	if server.MariaDB {
		return commitWatch{server: server, ordered: true}, nil
	}
	rows, err := server.Strings(ctx, mysql.SQL("SELECT @@binlog_order_commits"))
	if err != nil {
		return commitWatch{}, err
	}
	return commitWatch{server: server, ordered: rows[0][0] == "1"}, nil
}

// present returns where to start. On MySQL, transactions before that may have yet to show.
func (w commitWatch) present(ctx context.Context, logEnd replication.LogPosition) (replication.LogPosition, error) {
	if !w.server.MariaDB {
		return logEnd, nil
	}
	h, err := w.read(ctx)
	return h.shown, err
}

func (w commitWatch) read(ctx context.Context) (horizon, error) {
	if w.server.MariaDB {
		// Outside a transaction, these give the position that a new snapshot would have.
		rows, err := w.server.Strings(ctx, mysql.SQL("SHOW STATUS LIKE 'Binlog_snapshot_%'"))
		if err != nil {
			return horizon{}, err
		} else if len(rows) != 2 {
			return horizon{}, errUntold
		}
		offset, err := strconv.ParseUint(rows[1][1], 10, 64)
		return horizon{shown: replication.LogPosition{File: rows[0][1], Offset: offset}}, err
	}
	// From when it is logged until it is committed, a transaction owns a GTID or counts as anonymous.
	anonymous, err := w.server.Strings(ctx, mysql.SQL("SHOW STATUS LIKE 'Ongoing_anonymous_transaction_count'"))
	if err != nil {
		return horizon{}, err
	} else if len(anonymous) == 0 {
		return horizon{}, errUntold
	}
	owned, err := w.server.Strings(ctx, mysql.SQL("SELECT @@GLOBAL.gtid_owned"))
	if err != nil {
		return horizon{}, err
	}
	count, err := strconv.ParseInt(anonymous[0][1], 10, 64)
	return horizon{unfinished: count + int64(strings.Count(owned[0][0], "#"))}, err
}

// countShown returns how many of the first transactions show. They are the last that have been read, in order.
func (w commitWatch) countShown(ctx context.Context, pending []*transaction) (int, error) {
	h, err := w.read(ctx)
	if err != nil || h.unfinished > 0 && !w.ordered {
		return 0, err
	}
	var prepared map[string]bool
	for i, t := range pending {
		followers := int64(len(pending) - 1 - i)
		if followers < h.unfinished || w.server.MariaDB && !h.shown.Reaches(t.start) {
			return i, nil
		}
		if t.commitsXA != "" && prepared == nil {
			if prepared, err = w.preparedXA(ctx); err != nil {
				return 0, err
			}
		}
		if prepared[t.commitsXA] {
			return i, nil
		}
	}
	return len(pending), nil
}

// preparedXA lists XA transactions as the log spells them, on the servers whose XA COMMIT can fall behind the horizon.
func (w commitWatch) preparedXA(ctx context.Context) (map[string]bool, error) {
	prepared := map[string]bool{}
	if !w.server.MariaDB && w.server.Version >= 80000 {
		return prepared, nil
	}
	rows, err := w.server.Strings(ctx, mysql.SQL("XA RECOVER"))
	for _, row := range rows {
		format, data := row[0], []byte(row[3])
		length, _ := strconv.Atoi(row[1])
		length = min(length, len(data))
		prepared[fmt.Sprintf("x'%s',x'%s',%s", hex.EncodeToString(data[:length]), hex.EncodeToString(data[length:]), format)] = true
	}
	return prepared, err
}
