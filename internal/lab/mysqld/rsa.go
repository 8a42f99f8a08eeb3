package mysqld

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// tlsFlags gives the server the certificates in dir. The yaSSL of 5.7 reads
// only RSA, so that flavour gets rsa.pem, which is its own authority.
func (f Flavour) tlsFlags(dir string) ([]string, error) {
	if f != MySQL57 {
		return []string{"--ssl-ca=" + dir + "/ca.pem", "--ssl-cert=" + dir + "/server.pem", "--ssl-key=" + dir + "/server-key.pem"}, nil
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "lab rsa"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		BasicConstraintsValid: true, IsCA: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificatePath, keyPath := filepath.Join(dir, "rsa.pem"), filepath.Join(dir, "rsa-key.pem")
	return []string{"--ssl-ca=" + certificatePath, "--ssl-cert=" + certificatePath, "--ssl-key=" + keyPath}, errors.Join(
		os.WriteFile(certificatePath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644),
		os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600),
	)
}
