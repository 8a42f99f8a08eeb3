package mysql

import (
	"errors"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables"
)

// The numbers of the server's errors that callers tell apart.
const (
	UnknownDatabase   = 1049
	TableExists       = 1050
	CollationMismatch = 1253
	UnknownCollation  = 1273
)

const (
	tooManyConnections     = 1040
	tableDenied            = 1142
	noSuchTable            = 1146
	tooManyUserConnections = 1203
	lockWaitTimeout        = 1205
	deadlock               = 1213
	accountLimitReached    = 1226
)

// ErrorNumber returns the number of a server's error, or 0 for any other.
func ErrorNumber(err error) int {
	if refusal, ok := errors.AsType[*mysqldriver.MySQLError](err); ok {
		return int(refusal.Number)
	}
	return 0
}

// IsRefusal reports whether an error is the server's answer, and not a failure to reach it.
func IsRefusal(err error) bool { return ErrorNumber(err) != 0 }

// IsTransient reports whether there is an error, and one that another try might not meet.
func IsTransient(err error) bool { return err != nil && CauseOf(err) == tables.Transient }

// Classify marks an error of the server or the driver with its cause.
func Classify(err error) error { return tables.WithCause(CauseOf(err), err) }

// CauseOf sorts an error of the server or the driver by its number.
func CauseOf(err error) tables.Cause {
	if errors.Is(err, mysqldriver.ErrPktTooLarge) {
		return tables.Invalid
	}
	switch ErrorNumber(err) {
	case 0, // not the server's: the connection is lost
		1020, 1180, 3101, // rolled back for another transaction's sake
		1040, 1047, 1203, 1226, // no room for a connection, or not ready
		1053, 1317, 1927, 1969, 3024, 4031, // shutting down, killed, or timed out
		1152, 1158, 1159, 1160, 1161, // the network
		1412: // the table was altered meanwhile
		return tables.Transient
	case deadlock:
		return tables.Deadlock
	case 1044, tableDenied, 1143: // to a database, a table or a column
		return tables.Denied
	case 1045, 1227, 1698, 1820, // not let in
		1036, 1290, 1792, 1836, // read-only
		1021, 1030, 1114, 1197, // out of space
		UnknownDatabase:
		return tables.Fatal
	case lockWaitTimeout:
		return tables.Locked
	case 1062, 1586, 1761, 1762: // a unique index, here or at the end of a cascade
		return tables.Duplicate
	case 1452, 1216, 1451, 1217: // a foreign key, told with and without its details
		return tables.Orphaning
	}
	return tables.Invalid
}

// IsAboutData reports the errors about values and constraints, after which a transaction is known to stand.
func IsAboutData(err error) bool {
	const dataException, constraintViolation = "22", "23" // classes of SQLSTATE
	refusal, ok := errors.AsType[*mysqldriver.MySQLError](err)
	if !ok {
		return false
	}
	class := string(refusal.SQLState[:2])
	return class == dataException || class == constraintViolation
}

// IsMissingTable reports whether a statement has failed for want of its table or that table's database.
func IsMissingTable(err error) bool {
	number := ErrorNumber(err)
	return number == noSuchTable || number == UnknownDatabase
}

// isOverLimit reports whether a refused connection would be let in once another has ended.
func isOverLimit(err error) bool {
	switch ErrorNumber(err) {
	case tooManyConnections, tooManyUserConnections:
		return true
	case accountLimitReached: // also given for the limits by the hour
		return strings.Contains(err.Error(), "max_user_connections")
	}
	return false
}
