package awssign

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":            func(text string) string { return text },
		"BOM and CRLF":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"more than a pipe": func(text string) string { return "\ufeff" + text + strings.Repeat("# a remark\n", 20_000) },
		"UTF-16": func(text string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return saved
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			t.Setenv("AWS_REGION", "")
			t.Setenv("AWS_DEFAULT_REGION", "")
			for variable, text := range map[string]string{
				"AWS_CONFIG_FILE":             "[profile old]\nregion = eu-west-1\n",
				"AWS_SHARED_CREDENTIALS_FILE": "[old]\naws_access_key_id = OLD\naws_secret_access_key = secret\n",
			} {
				file := filepath.Join(t.TempDir(), "file")
				if err := os.WriteFile(file, []byte(save(text)), 0o600); err != nil {
					t.Fatal(err)
				}
				t.Setenv(variable, file)
			}
			ring := &keyring{profile: "old"}
			if region, err := ring.load(t.Context()); err != nil || region != "eu-west-1" {
				t.Fatalf("got the region %q, and %v", region, err)
			}
			if keys, err := ring.current(t.Context()); err != nil || keys.AccessKeyID != "OLD" || keys.SecretAccessKey != "secret" {
				t.Errorf("got %v, and %v", keys, err)
			}
		})
	}
}
