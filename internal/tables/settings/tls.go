package settings

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/certs"
)

// secure sets up TLS, with the modes of the mysql client.
func (s *Settings) secure(config *mysql.Config) error {
	authority := cmp.Or(s.flags.SSLCA, s.client["ssl-ca"].value)
	certificate, key := cmp.Or(s.flags.SSLCert, s.client["ssl-cert"].value), cmp.Or(s.flags.SSLKey, s.client["ssl-key"].value)
	mode := cmp.Or(s.flags.SSLMode, s.client["ssl-mode"].value)
	if verify, ok := s.client["ssl-verify-server-cert"]; ok && mode == "" && verify.isOn() { // MariaDB's spelling
		mode = "VERIFY_IDENTITY"
	} else if mode == "" && authority != "" {
		mode = "VERIFY_CA"
	}

	settings := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the modes that verify say so below
	switch strings.ReplaceAll(strings.ToUpper(mode), "-", "_") {
	case "DISABLED":
		return nil
	case "PREFERRED", "":
		if config.Net == "unix" {
			return nil
		}
		config.AllowFallbackToPlaintext = true
	case "REQUIRED":
	case "VERIFY_CA":
		settings.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: settings.RootCAs, Intermediates: x509.NewCertPool()}
			for _, intermediate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(intermediate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	case "VERIFY_IDENTITY":
		settings.InsecureSkipVerify = false
	default:
		return fmt.Errorf("unknown --ssl-mode %q; want DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", mode)
	}
	config.TLS = settings
	return certs.Load(settings, authority, certificate, key)
}
