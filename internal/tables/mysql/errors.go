package mysql

import (
	"errors"

	mysqldriver "github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables"
)

// The server's errors that are told apart by name.
const (
	errUnknownDatabase = 1049
	errTableExists     = 1050
	errNoSuchTable     = 1146
	errLockWait        = 1205
	errDeadlock        = 1213
	errCollationMisfit = 1253
	errNoCollation     = 1273
)

// classify marks an error of the server or the driver with its cause.
func classify(err error) error { return tables.WithCause(causeOf(err), err) }

func causeOf(err error) tables.Cause {
	if errors.Is(err, mysqldriver.ErrPktTooLarge) {
		return tables.Invalid
	}
	switch tables.ErrorNumber(err) {
	case 0, // not the server's: the connection is lost
		1020, 1180, 3101, // rolled back for another transaction's sake
		1040, 1047, 1203, 1226, // no room for a connection, or not ready
		1053, 1317, 1927, 1969, 3024, 4031, // shutting down, killed, or timed out
		1152, 1158, 1159, 1160, 1161, // the network
		1412: // the table was altered meanwhile
		return tables.Transient
	case errDeadlock:
		return tables.Deadlock
	case 1044, 1142, 1143:
		return tables.Denied
	case 1045, 1227, 1698, 1820, // not let in
		1036, 1290, 1792, 1836, // read-only
		1021, 1030, 1114, 1197, // out of space
		errUnknownDatabase:
		return tables.Fatal
	case errLockWait:
		return tables.Locked
	case 1062, 1586, 1761, 1762: // a unique index, here or at the end of a cascade
		return tables.Duplicate
	case 1452, 1216, 1451, 1217: // a foreign key, told with and without its details
		return tables.Orphaning
	}
	return tables.Invalid
}

// isAboutData reports the errors about values and constraints, after which a transaction is known to stand.
func isAboutData(err error) bool {
	refusal, ok := errors.AsType[*mysqldriver.MySQLError](err)
	return ok && (string(refusal.SQLState[:2]) == "22" || string(refusal.SQLState[:2]) == "23")
}

func isMissingTable(err error) bool {
	number := tables.ErrorNumber(err)
	return number == errNoSuchTable || number == errUnknownDatabase
}
