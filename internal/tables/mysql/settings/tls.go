package settings

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/certs"
	"syncpipe/internal/tables/mysql/login"
)

// secure sets up TLS, with the modes of the mysql client.
func (s side) secure(config *mysql.Config) error {
	authority, certificate, key := s.tlsFiles()
	mode := s.sslMode(authority != "", certificate != "" || key != "")
	plain := mode == "DISABLED" || (mode == "PREFERRED" && config.Net == "unix")
	s.warnOfUnused(mode, plain)

	settings := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the modes that verify say so below
	switch mode {
	case "DISABLED":
		return nil
	case "PREFERRED":
		if plain {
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
		flag := "--ssl-mode"
		if s.own.Mode != "" {
			flag = "--target.ssl-mode"
		}
		return fmt.Errorf("unknown %s %q; want DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", flag, mode)
	}
	config.TLS = settings
	s.limitVersions(settings)
	return certs.Load(settings, authority, certificate, key)
}

// sslMode works out the mode. Where settings disagree, skip-ssl gives way.
func (s side) sslMode(hasAuthority, hasCertificate bool) string {
	mode := strings.ReplaceAll(strings.ToUpper(cmp.Or(s.own.Mode, s.shared.Mode, s.client["ssl-mode"].Value)), "-", "_")
	// The target's own files would be of no use under some of the modes that both sides share.
	isShared := s.own.Mode == ""
	switch {
	case isShared && s.own.CA != "" && slices.Contains([]string{"DISABLED", "PREFERRED", "REQUIRED"}, mode):
		return "VERIFY_CA"
	case isShared && s.own.Cert != "" && mode == "DISABLED":
		return "REQUIRED"
	case mode != "":
		return mode
	case s.client.isOn("ssl-verify-server-cert"): // MariaDB's spelling
		return "VERIFY_IDENTITY"
	case hasAuthority:
		return "VERIFY_CA"
	case s.client.isOff("ssl") && !hasCertificate:
		return "DISABLED"
	}
	return "PREFERRED"
}

// warnOfUnused names the settings that the mode leaves without effect.
func (s side) warnOfUnused(mode string, plain bool) {
	reason := "the ssl-mode is " + mode
	if plain && mode != "DISABLED" {
		reason += ", which uses no TLS on a socket"
	}
	verifies := strings.HasPrefix(mode, "VERIFY_")
	for _, setting := range []struct {
		name, flag, ownFlag string
		unused              bool
	}{
		{"ssl-ca", s.shared.CA, s.own.CA, !verifies},
		{"ssl-cert", s.shared.Cert, s.own.Cert, plain},
		{"ssl-key", s.shared.Key, s.own.Key, plain},
		{"tls-version", "", "", plain},
		{"ssl-verify-server-cert", "", "", s.client.isOn("ssl-verify-server-cert") && mode != "VERIFY_IDENTITY"},
		{"ssl", "", "", s.client.isOn("ssl") == (mode == "DISABLED")},
	} {
		o, inFile := s.client[setting.name]
		switch {
		case !setting.unused:
		case setting.ownFlag != "":
			s.warn(fmt.Sprintf("--target.%s is ignored: %s", setting.name, reason))
		case s.own != TLS{}: // the setting is then for the source
		case setting.flag != "":
			s.warn(fmt.Sprintf("--%s is ignored: %s", setting.name, reason))
		case inFile && s.shared.Mode == "": // a flag may overrule a file
			s.warn(fmt.Sprintf("%s: %s is ignored: %s", o.Place, o.Name, reason))
		}
	}
}

var tlsVersions = map[string]uint16{
	"tlsv1": tls.VersionTLS10, "tlsv1.0": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

// limitVersions follows tls-version, which is also the way to allow an old one.
func (s side) limitVersions(settings *tls.Config) {
	o, given := s.client["tls-version"]
	if !given {
		return
	}
	var versions []uint16
	for name := range strings.SplitSeq(strings.ToLower(o.Value), ",") {
		versions = append(versions, tlsVersions[strings.TrimSpace(name)])
	}
	if slices.Contains(versions, 0) {
		s.warn(o.Place + ": tls-version is ignored: want a list such as TLSv1.2,TLSv1.3")
		return
	}
	settings.MinVersion, settings.MaxVersion = slices.Min(versions), slices.Max(versions)
	if settings.MinVersion < tls.VersionTLS12 {
		settings.CipherSuites = login.OldCipherSuites()
	}
}
