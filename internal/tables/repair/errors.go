package repair

import (
	"errors"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
)

// The server's errors that are told apart by name.
const (
	errUnknownDatabase = 1049
	errTableExists     = 1050
	errDuplicate       = 1062
	errNoSuchTable     = 1146
	errLockWait        = 1205
	errDeadlock        = 1213
	errCollationMisfit = 1253
	errNoCollation     = 1273
	errNoParent        = 1452
)

// A reach is what an error spoils.
type reach int

const (
	ofRecord reach = iota // the statement; the others may go in
	ofBatch               // the transaction, which may be tried again
	ofRun                 // everything
)

func classify(err error) reach {
	if _, ok := errors.AsType[recordError](err); ok || errors.Is(err, mysql.ErrPktTooLarge) {
		return ofRecord
	}
	switch tables.ErrorNumber(err) {
	case 0, // not the server's: the connection is lost
		errDeadlock, 1020, 1180, 3101, // rolled back for another transaction's sake
		1040, 1047, 1203, 1226, // no room for a connection, or not ready
		1053, 1317, 1927, 1969, 3024, 4031, // shutting down, killed, or timed out
		1152, 1158, 1159, 1160, 1161, // the network
		1412: // the table was altered meanwhile
		return ofBatch
	case 1044, 1045, 1142, 1143, 1227, 1698, 1820, // not allowed
		1036, 1290, 1792, 1836, // read-only
		1021, 1030, 1114, 1197, // out of space
		errUnknownDatabase:
		return ofRun
	}
	return ofRecord
}

func forApplier(err error) error {
	if err != nil && classify(err) == ofRun {
		return applier.Permanent(err)
	}
	return err
}

// verdictOf judges an error that is ofRecord.
func verdictOf(err error) verdict {
	switch tables.ErrorNumber(err) {
	case errLockWait:
		return busy
	case errDuplicate, 1586, 1761, 1762, // a unique index, here or at the end of a cascade
		errNoParent, 1216, 1451, 1217: // a foreign key, told with and without its details
		return blocked
	}
	return refused
}

// spoilsOnlyStatement reports the errors about data and constraints, after
// which a transaction is known to stand.
func spoilsOnlyStatement(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (string(refusal.SQLState[:2]) == "22" || string(refusal.SQLState[:2]) == "23")
}
