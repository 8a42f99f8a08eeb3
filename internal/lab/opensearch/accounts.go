package opensearch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const superuser = "lab-admin"

// superuserAccount reads "user:password". The password is new in each process.
var superuserAccount = sync.OnceValue(func() string { return superuser + ":" + rand.Text() })

// addSuperuser writes to the file realm, which takes a password that is no hash as it is.
func addSuperuser(home string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(home, "config/users"), []byte(superuserAccount()+"\n"), 0o600),
		os.WriteFile(filepath.Join(home, "config/users_roles"), []byte("superuser:"+superuser+"\n"), 0o600),
	)
}

// AddAccount gives a node that was started as Secure a user with a role of its own, and
// returns the node's URL with that account. role is JSON on one line, as PUT _security/role
// takes it. That request itself fails: these builds can't make the index that it writes to.
func (s *Server) AddAccount(ctx context.Context, user, role string) (url string, err error) {
	account := user + ":" + rand.Text()
	// The node reads each file anew when it changes, so the role must be there before its user.
	if err := s.appendConfig("roles.yml", fmt.Sprintf("%s: %s", user, role)); err != nil {
		return "", err
	}
	time.Sleep(2 * reloadInterval)
	if err := errors.Join(s.appendConfig("users_roles", user+":"+user), s.appendConfig("users", account)); err != nil {
		return "", err
	}
	as := &Server{URL: strings.Replace(s.URL, superuserAccount(), account, 1)}
	for range 300 {
		time.Sleep(reloadInterval)
		var answer []byte
		if answer, err = as.Do(ctx, http.MethodGet, "_security/user/_privileges", ""); err == nil && !strings.HasPrefix(string(answer), noPrivileges) {
			return as.URL, nil
		}
	}
	return "", errors.Join(fmt.Errorf("the node has not taken up the role of %s", user), err)
}

const (
	reloadInterval = 100 * time.Millisecond
	noPrivileges   = `{"cluster":[],"global":[],"indices":[],`
)

func (s *Server) appendConfig(name, line string) error {
	file, err := os.OpenFile(filepath.Join(s.home, "config", name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}
