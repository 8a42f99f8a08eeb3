package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/tables/mysql/optionfile"
)

// optionFiles are the lines of my.cnf and of .mylogin.cnf. As for the mysql client, the last line
// for a key wins, whichever of the chosen groups it is in, and .mylogin.cnf is read last.
//
// Unlike that client, we take a suffix or a login path only from a flag. What someone has set up
// for the client must not change the account, or the port, of a script that doesn't ask for it.
type optionFiles struct {
	defaults, logins []optionfile.Option
	// suffix, in lower case, makes a second group of each that is read.
	suffix string
}

func readOptionFiles(options Options, warn func(string)) (optionFiles, error) {
	files := optionFiles{suffix: strings.ToLower(options.GroupSuffix)}
	var err error
	if files.defaults, err = readDefaults(options.DefaultsFile); err != nil {
		return files, fmt.Errorf("cannot read the defaults file: %w", err)
	}
	forClient := strings.ToLower(os.Getenv("MYSQL_GROUP_SUFFIX"))
	if files.suffix == "" && forClient != "" && hasAnyOf(files.defaults, "client"+forClient) {
		warn("MYSQL_GROUP_SUFFIX is ignored; to read [client" + forClient + "], pass --defaults-group-suffix " + forClient)
	}
	if options.LoginPath != "" || options.TargetLoginPath != "" {
		files.logins, err = optionfile.ReadLoginFile(cmp.Or(os.Getenv("MYSQL_TEST_LOGIN_FILE"), inHome(".mylogin.cnf")))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return files, fmt.Errorf("cannot read the login paths: %w", err)
	}
	return files, files.checkGroupsExist(options)
}

func inHome(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join("/", home, name)
}

// readDefaults reads the named file, or else ~/.my.cnf if that exists.
func readDefaults(named string) ([]optionfile.Option, error) {
	if named != "" {
		return optionfile.ReadCNF(named)
	}
	path := inHome(".my.cnf")
	if _, err := os.Stat(path); err != nil {
		return nil, nil //nolint:nilerr // the file is optional
	}
	return optionfile.ReadCNF(path)
}

// groups returns the names under which a group is read, or none for "".
func (f optionFiles) groups(name string) []string {
	if name == "" {
		return nil
	}
	name = strings.ToLower(name)
	return []string{name, name + f.suffix}
}

// checkGroupsExist is stricter than the mysql client, since a typo would choose another account, or port.
func (f optionFiles) checkGroupsExist(options Options) error {
	suffixIsUsed := hasAnyOf(slices.Concat(f.defaults, f.logins), "client"+f.suffix)
	for _, flag := range []struct{ name, path string }{{"--login-path", options.LoginPath}, {"--target.login-path", options.TargetLoginPath}} {
		if flag.path == "" {
			continue
		}
		if !hasAnyOf(f.logins, f.groups(flag.path)...) {
			return fmt.Errorf("%s: there is no login path %q; mysql_config_editor print --all lists them", flag.name, flag.path)
		}
		suffixIsUsed = suffixIsUsed || hasAnyOf(f.logins, strings.ToLower(flag.path)+f.suffix)
	}
	if options.GroupSuffix != "" && !suffixIsUsed {
		return fmt.Errorf("--defaults-group-suffix: the option files have no setting under [client%s]", options.GroupSuffix)
	}
	return nil
}

func hasAnyOf(lines []optionfile.Option, groups ...string) bool {
	return slices.ContainsFunc(lines, func(o optionfile.Option) bool { return slices.Contains(groups, o.Section) })
}

// settingsFor returns what the files say under a login path, which may be "". MySQL 8.4 looks for that only in .mylogin.cnf.
func (f optionFiles) settingsFor(loginPath string, warn func(string)) clientGroup {
	settings := readClientGroup(f.defaults, f.groups("client"), warn)
	if loginPath != "" {
		maps.Copy(settings, readClientGroup(f.logins, slices.Concat(f.groups("client"), f.groups(loginPath)), warn))
	}
	return settings
}
