package mysqld

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
)

// A Log says which binary log a server keeps.
type Log int

// The logs. Both are in row format, and take in what the server replicates.
const (
	// NoLog is the default.
	NoLog Log = iota
	// PlainLog has file positions only, except that MariaDB always numbers its transactions.
	PlainLog
	// GTIDLog has GTIDs, on MariaDB in strict mode.
	GTIDLog
)

var lastServerID atomic.Uint32

// flags give each server of this process a server_id of its own.
func (l Log) flags(flavour Flavour) []string {
	if l == NoLog {
		return nil
	}
	id := strconv.Itoa(int(lastServerID.Add(1)) + 100)
	flags := []string{"--log-bin=binlog", "--relay-log=relay", "--server-id=" + id, "--binlog-format=ROW", "--sync-binlog=0", "--log-slave-updates"}
	switch {
	case l == PlainLog:
		return flags
	case flavour == MariaDB:
		return append(flags, "--gtid-strict-mode")
	}
	return append(flags, "--gtid-mode=ON", "--enforce-gtid-consistency")
}

// Replication says how a server follows another.
type Replication struct {
	// Channel is "" for the default one.
	Channel string
	// Delay is in seconds.
	Delay int
}

// Spell turns a statement about replication from MySQL 8.4's words into those of the flavour.
func (f Flavour) Spell(statement string) string {
	if f != MariaDB && f != MySQL57 {
		return statement
	}
	return strings.NewReplacer("REPLICATION SOURCE", "MASTER", "SOURCE_", "MASTER_", "REPLICA", "SLAVE", "BINARY LOG STATUS", "MASTER STATUS").Replace(statement)
}

// Follow makes the server a replica of another, from the start of that one's log. It goes by GTID if the other has a GTIDLog.
func (s *Server) Follow(ctx context.Context, source *Server, how Replication) error {
	host, port, err := net.SplitHostPort(source.Addr)
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("SOURCE_HOST='%s', SOURCE_PORT=%s, SOURCE_USER='%s', SOURCE_DELAY=%d, SOURCE_CONNECT_RETRY=1", host, port, source.User, how.Delay)
	switch {
	case s.Flavour == MariaDB && source.log == GTIDLog:
		settings += ", MASTER_USE_GTID=slave_pos"
	case s.Flavour == MariaDB:
		settings += ", MASTER_USE_GTID=no, MASTER_LOG_FILE='binlog.000001', MASTER_LOG_POS=4"
	case source.log == GTIDLog:
		settings += ", SOURCE_AUTO_POSITION=1"
	}
	if s.Flavour != MariaDB && s.Flavour != MySQL57 {
		settings += ", GET_SOURCE_PUBLIC_KEY=1"
	}
	name, forChannel := "", " FOR CHANNEL '"+how.Channel+"'"
	if s.Flavour == MariaDB {
		name, forChannel = " '"+how.Channel+"'", ""
	}
	// The password is left out of Spell, which could change it.
	change := s.Flavour.Spell("CHANGE REPLICATION SOURCE"+name+" TO "+settings+", SOURCE_PASSWORD=") + "'" + source.Password + "'" + forChannel
	db, err := s.Open("")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, change+";"+s.Flavour.Spell("START REPLICA")+name+forChannel)
	return errors.Join(err, db.Close())
}
