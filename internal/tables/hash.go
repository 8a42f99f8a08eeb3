package tables

import (
	"fmt"
	"strings"
)

// A Hash is the function that the servers make checksums with.
type Hash string

// The hashes that a user may choose.
const (
	SHA256 Hash = "sha256"
	SHA1   Hash = "sha1"
	MD5    Hash = "md5"
	CRC32  Hash = "crc32"
)

// UnmarshalText reads a hash's name in any letter case.
func (h *Hash) UnmarshalText(text []byte) error {
	*h = Hash(strings.ToLower(string(text)))
	switch *h {
	case SHA256, SHA1, MD5, CRC32:
		return nil
	}
	return fmt.Errorf("want sha256, sha1, md5 or crc32, got %q", text)
}
