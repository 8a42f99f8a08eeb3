package settings

import (
	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/cli"
)

// TLSRules says which flags have no effect on any of these connections. It goes
// by their settings, since the mode may come from a file.
func TLSRules(servers ...*mysql.Config) []cli.Rule {
	encrypted, verified := false, false
	for _, server := range servers {
		if server.TLS != nil {
			encrypted = true
			verified = verified || !server.TLS.InsecureSkipVerify || server.TLS.VerifyConnection != nil
		}
	}
	return []cli.Rule{
		{Flags: "ssl-ca ssl-cert ssl-key", When: !encrypted, Why: "in this --ssl-mode the connection is not encrypted"},
		{Flags: "ssl-ca", When: !verified, Why: "only --ssl-mode VERIFY_CA and VERIFY_IDENTITY check the server's certificate"},
	}
}
