//go:build linux

package tables

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/e2e/faults"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/mysqld"
)

func TestLiveFaults(t *testing.T) {
	t.Parallel()
	for flavour, log := range map[mysqld.Flavour]mysqld.Log{mysqld.MariaDB: mysqld.PlainLog, mysqld.MySQL84: mysqld.GTIDLog} {
		t.Run(string(flavour), func(t *testing.T) {
			t.Parallel()
			// To --schema, a table that lies on the disk to be filled differs. So one flavour has each.
			schema := flavour == mysqld.MariaDB
			open := func(t *testing.T, at *faults.Site) faults.LiveStore {
				b := &busyShop{tableStore: openTables(t, flavour, log, at), schema: schema}
				for _, server := range b.servers {
					_, err := querySQL(server, "shop", busyShopTables)
					harness.Must(t, err)
				}
				if schema {
					harness.Must(t, execSQL(b.servers[faults.Target], "DROP TABLE shop.items; "+createItems))
				}
				return b
			}
			faults.RunLive(t, faults.LiveKind{Number: 1, Open: open, HasState: true, NoFullTarget: schema})
		})
	}
}

const (
	busyShopTables = `
CREATE TABLE customers (id INT PRIMARY KEY AUTO_INCREMENT, email VARCHAR(30) NOT NULL UNIQUE, note INT);
CREATE TABLE orders (id BIGINT UNSIGNED PRIMARY KEY, customer INT NOT NULL, note INT,
	FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE parcels (of_order BIGINT UNSIGNED, label BINARY(4), note INT, PRIMARY KEY (of_order, label),
	FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE tickets (code VARCHAR(10) CHARACTER SET latin1 PRIMARY KEY, customer INT, note INT,
	FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE visits (page ENUM('home','cart','help'), note INT);
CREATE TABLE stock_a ` + stockColumns + `;
CREATE TABLE stock_b ` + stockColumns
	stockColumns = "(id INT PRIMARY KEY, note INT)"
)

// A busyShop is a tableStore with more tables, which refer to each other and are in use.
type busyShop struct {
	*tableStore
	schema bool
	// widened says that the tickets have one more column, in front of their key.
	widened bool
}

func (b *busyShop) Commands(layout int, via faults.Route) (finder, apply []string) {
	finder = []string{"tblhash", via.FinderSource, via.FinderTarget, "shop.*", "-b", [...]string{"40", "1000"}[layout]}
	apply = []string{"apply", "mysql", via.ApplyTarget}
	if b.schema {
		return append(finder, "--schema"), append(apply, "--schema")
	}
	return finder, append(apply, "--create")
}

func (b *busyShop) Difference() (string, error) {
	pair := serverPair{source: b.servers[faults.Source], target: b.servers[faults.Target]}
	tables, err := querySQL(pair.source, "shop", "SHOW TABLES")
	if err != nil {
		return "", err
	}
	for table := range strings.FieldsSeq(tables) {
		if difference, err := pair.firstDifference("shop", table, table, nil); err != nil || difference != "" {
			return table + ": " + difference, err
		}
	}
	return "", nil
}

func (b *busyShop) Change(s faults.Side, random *rand.Rand, allowed faults.Allowed) (string, error) {
	if allowed.Upheavals && random.IntN(25) == 0 {
		return b.upheaval(s, random)
	}
	statements := drawRowChanges(random)
	if random.IntN(4) == 0 {
		statements = slices.Concat(statements, drawRowChanges(random), drawRowChanges(random))
	}
	changed, err := b.transact(s, statements)
	if isRefusal(err) || err == nil && !changed {
		return "", nil
	}
	return strings.Join(statements, "; "), err
}

// isRefusal is for what random statements must expect, beside a repair that is under way.
func isRefusal(err error) bool {
	const duplicate, duplicateInChild, duplicateInHiddenChild, noParent, deadlock, noTable, noSuchIndex, indexExists = 1062, 1761, 1762, 1452, 1213, 1146, 1091, 1061
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains([]uint16{duplicate, duplicateInChild, duplicateInHiddenChild, noParent, deadlock, noTable, noSuchIndex, indexExists}, refusal.Number)
}

func (b *busyShop) transact(s faults.Side, statements []string) (changed bool, err error) {
	tx, err := b.pools[s].BeginTx(context.Background(), nil)
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after the commit
	for _, statement := range statements {
		result, err := tx.Exec(statement)
		if err != nil {
			return false, err
		}
		rows, _ := result.RowsAffected() // the driver always knows
		changed = changed || rows > 0
	}
	return changed, tx.Commit()
}

// drawRowChanges draws from so few keys that most are taken, and are used again once they are free.
func drawRowChanges(random *rand.Rand) []string {
	customer := func() int { return 1 + random.IntN(16) }
	order := func() uint64 { return math.MaxUint64 - random.Uint64N(30) }
	code := func() string { return faults.Draw(random, "a", "A", "é", "É", "ß") + fmt.Sprint(random.IntN(4)) }
	label := func() string { return faults.Draw(random, "X'01000000'", "X'ff00ff00'", "X'00000000'") }
	one := func(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }
	note, stock, page := random.IntN(1e6), faults.Draw(random, "shop.stock_a", "shop.stock_b"), 1+random.IntN(3)
	first, second := customer(), customer()
	addCustomer := one("INSERT INTO shop.customers VALUES (%d, 'c%d@example.com', %d)", first, random.IntN(40), note)
	addOrder := one("INSERT INTO shop.orders VALUES (%d, %d, %d) ON DUPLICATE KEY UPDATE customer=%[2]d, note=%[3]d", order(), first, note)
	addParcels := one("INSERT IGNORE INTO shop.parcels SELECT id, %s, %d FROM shop.orders WHERE customer=%d", label(), note, first)
	dropCustomer := one("DELETE FROM shop.customers WHERE id=%d", first)
	swapEmails := slices.Concat(
		one("SET @first=(SELECT email FROM shop.customers WHERE id=%d), @second=(SELECT email FROM shop.customers WHERE id=%d)", first, second),
		one("UPDATE shop.customers SET email='aside' WHERE id=%d AND @second IS NOT NULL", first),
		one("UPDATE shop.customers SET email=@first WHERE id=%d AND @first IS NOT NULL", second),
		one("UPDATE shop.customers SET email=@second WHERE email='aside'"),
	)
	return faults.Draw(random,
		addCustomer, addCustomer, addCustomer, addOrder, addOrder, addOrder, addOrder, addParcels, addParcels, swapEmails, swapEmails,
		dropCustomer, slices.Concat(dropCustomer, addCustomer, addOrder),
		one("UPDATE shop.customers SET note=%d WHERE id BETWEEN %d AND %[2]d+3", note, first),
		one("UPDATE shop.customers SET id=%d WHERE id=%d", second, first),
		one("UPDATE shop.customers SET id=%d WHERE id>=%d ORDER BY id LIMIT 1", second, first),
		one("UPDATE shop.orders SET id=%d WHERE id=%d", order(), order()),
		one("DELETE FROM shop.orders WHERE id=%d", order()),
		one("UPDATE shop.parcels SET label=%s WHERE of_order=%d ORDER BY label LIMIT 1", label(), order()),
		one("REPLACE INTO shop.tickets (code, customer, note) VALUES ('%s', %d, %d)", code(), first, note),
		one("UPDATE shop.tickets SET code='%s' WHERE code='%s'", code(), code()),
		one("INSERT INTO shop.visits VALUES (%d, %d), (%[1]d, NULL)", page, note%3),
		one("DELETE FROM shop.visits WHERE page=%d ORDER BY note LIMIT 3", page),
		one("REPLACE INTO %s VALUES (%d, %d)", stock, first, note),
		one("DELETE FROM %s WHERE id=%d", stock, first),
	)
}

// upheaval makes by hand on both sides those changes that apply would refuse.
func (b *busyShop) upheaval(s faults.Side, random *rand.Rand) (string, error) {
	stock, sides := faults.Draw(random, "stock_a", "stock_b"), []faults.Side{s}
	var statements string
	switch random.IntN(8) {
	case 0:
		statements = "TRUNCATE " + faults.Draw(random, "visits", "parcels", stock)
	case 1:
		statements = "RENAME TABLE stock_a TO stock_c, stock_b TO stock_a, stock_c TO stock_b"
		sides = []faults.Side{faults.Source}
	case 2:
		statements = "DROP TABLE IF EXISTS " + stock
		if s == faults.Source {
			statements += fmt.Sprintf("; CREATE TABLE %s %s; INSERT INTO %[1]s SELECT id, note FROM customers", stock, stockColumns)
		}
	case 3:
		statements = fmt.Sprintf("SET binlog_format=STATEMENT; UPDATE orders SET note=%d WHERE customer<5", random.IntN(1e6))
	case 4:
		statements = "SET binlog_row_image=MINIMAL; UPDATE visits SET note=7 WHERE page=1; UPDATE orders SET note=note+1"
	case 5:
		statements, sides = "CREATE INDEX by_note ON orders (note)", []faults.Side{faults.Source}
	case 6:
		statements = "FLUSH BINARY LOGS"
	default:
		statements, sides = "ALTER TABLE tickets ADD urgency INT DEFAULT 3 FIRST", []faults.Side{faults.Target, faults.Source}
		if b.widened {
			statements, sides = "ALTER TABLE tickets DROP urgency", []faults.Side{faults.Source, faults.Target}
		}
		b.widened = !b.widened
	}
	for _, side := range sides {
		if _, err := querySQL(b.servers[side], "shop", statements); err != nil && !isRefusal(err) {
			return statements, err
		}
	}
	return fmt.Sprint(statements, " in ", sides), nil
}
