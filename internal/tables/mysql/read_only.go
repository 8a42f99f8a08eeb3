package mysql

import (
	"fmt"
	"strings"
)

// explainReadOnly adds the way out to the refusal of a read-only server. It returns any other error as it is.
func (s *Server) explainReadOnly(err error) error {
	const optionPreventsStatement = 1290
	if ErrorNumber(err) != optionPreventsStatement {
		return err
	}
	privilege := "SUPER"
	if s.MariaDB && s.Version >= 100502 {
		privilege = "READ_ONLY ADMIN"
	} else if !s.MariaDB && s.Version >= 80000 {
		privilege = "CONNECTION_ADMIN"
	}
	switch text := err.Error(); {
	case strings.Contains(text, "--super-read-only"):
		return fmt.Errorf("%w; no account can write while super_read_only is on: turn it off for the repair, which leaves read_only on, and use an account with %s", err, privilege)
	case strings.Contains(text, "--read-only"):
		return fmt.Errorf("%w; while read_only is on, only an account with %s can write", err, privilege)
	}
	return err
}
