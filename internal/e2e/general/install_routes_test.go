package general

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

// The checkout may be shallow or hold uncommitted work, so its files go into a repository of their own.
const cloneCheckout = `set -e
mkdir origin
(cd "$1" && tar -cf - .gitignore go.mod go.sum LICENSE README.md cmd docs internal scripts) | tar -xf - -C origin
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git -C origin init -q
git -C origin add .
git -C origin -c user.name=test -c user.email=test@localhost commit -q -m test
git -C origin tag v1.2.3-rc.1
git clone -q "file://$PWD/origin" clone
git -C clone rev-parse HEAD`

const makeStrangers = `set -e
mkdir -p foreign 'shared prefix/bin' src/dir
echo text > 'src/dir/a file'
printf '#!/bin/sh\ntouch "$WORK/foreign-ran"\n' > foreign/batch
chmod +x foreign/batch
cp foreign/batch foreign/apply
cp foreign/batch 'shared prefix/bin/'`

// TestShipping makes every kind of installation, removes the checkout, and then uses each.
func TestShipping(t *testing.T) {
	if testing.Short() {
		t.Skip("builds two releases")
	}
	t.Parallel()
	harness.Need(t, "git")
	w := harness.NewWorkspace(t, lab.Self())
	w.Run(t, makeStrangers)
	w.Path = w.At("foreign") + ":" + os.Getenv("PATH")
	builder := *w
	builder.Env = append(os.Environ(), "PATH="+w.Path, "WORK="+w.Dir) // for Go's caches
	commit := builder.Run(t, cloneCheckout, harness.Product.Checkout)[:12]

	builder.Run(t, `clone/scripts/release -o dist "$1" && umask 077 && origin/scripts/release -o again "$1"`, runtime.GOOS+"/"+runtime.GOARCH)
	w.ExpectSilence(t, `diff -r dist again && cd dist && sha256sum --quiet -c SHA256SUMS`)
	install(t, &builder)
	w.Run(t, `rm -rf origin clone && mkdir tarball && tar -xzf dist/*.tar.gz -C tarball --strip-components=1`)

	version := "(syncpipe) 1.2.3-rc.1, commit " + commit
	for _, prefix := range []string{"tarball", "my prefix", "shared prefix"} {
		t.Run(prefix, func(t *testing.T) { useInstallation(t, w, prefix, version) })
	}
	t.Run("notices", func(t *testing.T) {
		harness.ExpectText(t, w.Run(t, `grep ^==== tarball/share/doc/syncpipe/NOTICES`), "==== go1.", "alecthomas/kong@", "go-sql-driver/mysql@")
	})
	if runtime.GOOS == "linux" {
		t.Run("deb", func(t *testing.T) {
			harness.Need(t, "dpkg-deb")
			harness.ExpectText(t, w.Run(t, `dpkg-deb -x dist/*.deb deb && dpkg-deb -f dist/*.deb Version`), "1.2.3~rc.1")
			expectNoClash(t, w.Run(t, `cd deb && find . | cut -c2-`))
			useInstallation(t, w, "deb/usr", version)
		})
		t.Run("rpm", func(t *testing.T) {
			harness.Need(t, "rpm")
			expectNoClash(t, w.Run(t, `rpm --dbpath "$WORK/rpmdb" -qlp dist/*.rpm`))
		})
	}
	t.Run("man", func(t *testing.T) { checkManPages(t, w) })
	t.Run("completion", func(t *testing.T) { checkCompletion(t, w) })
	t.Run("uninstall", func(t *testing.T) {
		left := w.Run(t, `for p in *' prefix'; do "$p/libexec/syncpipe/lib/uninstall" && find "$p" ! -type d || exit; done`)
		if left != "shared prefix/bin/batch\n" {
			t.Errorf("only the foreign batch should be left, not:\n%s", left)
		}
	})
	if w.Has("foreign-ran")() {
		t.Error("a foreign batch or apply was run")
	}
}

// install fills "my prefix", twice, and "shared prefix", which has a foreign batch.
func install(t *testing.T, w *harness.Workspace) {
	t.Helper()
	harness.ExpectText(t, w.Run(t, `clone/scripts/install 'my prefix' 2>&1`),
		"my prefix/bin is not on PATH", "another batch comes first", "another apply comes first", "to uninstall, run")
	if said := w.Run(t, `PATH="$WORK/my prefix/bin:$PATH" clone/scripts/install "$WORK/my prefix/" 2>&1`); strings.Contains(said, "warning") {
		t.Errorf("with the prefix first on PATH there is nothing to warn of:\n%s", said)
	}
	harness.ExpectText(t, w.Run(t, `clone/scripts/install 'shared prefix' 2>&1`), "bin/batch was already there")
	w.ExpectSilence(t, `cmp foreign/batch 'shared prefix/bin/batch' && find 'shared prefix/share' -name 'batch*'`)
}

// The other two front ends get as far as their finder's complaint about a file or socket that isn't there.
const useCommands = `set -e
PATH=$PATH:$WORK/$1/bin
cd "$(mktemp -d)"
ln -s "$WORK/$1/bin/rsyncnow" linked
find-diff "$WORK/src/" piped/ | syncpipe-batch -n 10 | syncpipe-apply files "$WORK/src/" piped/
./linked "$WORK/src/" fronted/
syncpipe files -a --delete "$WORK/src/" whole/
diff -r "$WORK/src" whole
diff -r "$WORK/src" piped
diff -r "$WORK/src" fronted
for name in find-diff syncpipe-batch syncpipe-apply tblhash esdump db-sync ela; do "$name" --version; done
db-sync "$PWD/no.sock" "$PWD/no.sock" shop.orders 2>&1 || true
ela --config none.yaml --tasks 2>&1 || true`

func useInstallation(t *testing.T, w *harness.Workspace, prefix, version string) {
	t.Helper()
	said := w.Run(t, useCommands, prefix)
	if strings.Count(said, version+"\n") != 7 {
		t.Errorf("each should give %q:\n%s", version, said)
	}
	harness.ExpectText(t, said, "tblhash: ", "no.sock", "esdump: ", "none.yaml")
}

// expectNoClash takes a package's paths, a line each.
func expectNoClash(t *testing.T, listing string) {
	t.Helper()
	harness.ExpectText(t, listing, "/usr/bin/syncpipe\n", "/man1/syncpipe.1.gz\n", "/usr/bin/syncpipe-batch\n", "/usr/libexec/syncpipe/batch\n", "/man1/syncpipe-apply.1.gz\n", "/_syncpipe-apply\n")
	for path := range strings.Lines(listing) {
		name := strings.TrimLeft(path[strings.LastIndex(path, "/")+1:], "_")
		if (strings.HasPrefix(name, "batch") || strings.HasPrefix(name, "apply")) && !strings.HasPrefix(path, "/usr/libexec/syncpipe/") {
			t.Errorf("the package would shadow the system's with %s", path)
		}
	}
}
