package general

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
)

var longOption = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w.-]*\w)`)

// checkManPages wants every option of each --help in the page that man finds.
func checkManPages(t *testing.T, w *harness.Workspace) {
	harness.Need(t, "man")
	for _, command := range []string{
		"find-diff", "syncpipe-batch", "syncpipe-apply files", "syncpipe-apply mysql", "syncpipe-apply es",
		"tblhash", "esdump", "rsyncnow", "db-sync", "ela", "syncpipe files", "syncpipe mysql", "syncpipe es",
	} {
		name, _, _ := strings.Cut(command, " ")
		page := w.Try(t, `MANWIDTH=80 man --warnings -M "$WORK/my prefix/share/man" "$1"`, name)
		if page.Status != 0 || page.Stderr != "" {
			t.Errorf("man %s: %v", name, page)
		}
		harness.ExpectText(t, page.Stdout, "SYNOPSIS", "--help")
		for _, match := range longOption.FindAllStringSubmatch(w.Run(t, `'my prefix'/bin/$1 --help`, command), -1) {
			harness.ExpectText(t, page.Stdout, match[1])
		}
	}
	w.ExpectSilence(t, `find 'my prefix/share/man' -name 'batch*' -o -name 'apply*'`)
}

// Each of these prints what its shell offers at the end of the line $1, a word a line.
var completers = map[string]string{
	"bash": `read -ra COMP_WORDS <<<"${1//=/ = }"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
. "$SHARE/bash-completion/completions/${COMP_WORDS[0]}" || exit 0
spec=$(complete -p "${COMP_WORDS[0]}") && spec=${spec#*-F } && ${spec%% *} && printf '%s\n' "${COMPREPLY[@]}"`,

	"fish": `fish --no-config -c 'set fish_complete_path $SHARE/fish/vendor_completions.d; complete -C $argv[1]' -- "$1" | cut -f1 | sed 's/.*=//'`,

	// zsh completes only at a terminal. compadd is wrapped to note each match.
	"zsh": `cat >zshrc <<'END'
fpath=($SHARE/zsh/site-functions $fpath)
autoload compinit && compinit -u -d $WORK/zcompdump
compadd() {
	local -a hits
	(( ${@[(I)-[ODA]]} )) || { builtin compadd -O hits "$@"; print -rl -- $hits >>$WORK/offered }
	builtin compadd "$@"
}
offer() { BUFFER=$LINE; CURSOR=$#BUFFER; zle complete-word; BUFFER=exit; zle accept-line }
zle -N zle-line-init offer
END
mv zshrc .zshrc && : >offered
LINE=$1 ZDOTDIR=$WORK TERM=dumb zsh -fc 'zmodload zsh/zpty; zpty shell zsh -di; zpty -r shell' >&2 </dev/null
cat offered`,
}

func checkCompletion(t *testing.T, installed *harness.Workspace) {
	ours := installed.At("my prefix/bin") + ":" + os.Getenv("PATH")
	foreignFirst := installed.At("foreign") + ":" + ours
	cases := []struct{ path, line, want string }{
		{ours, "find-diff --exclude-f", "--exclude-from"},
		{ours, "find-diff --engine ", "auto native rsync"},
		{ours, "tblhash --hash=sha", "sha1 sha256"},
		{ours, "apply ", "es files mysql"},
		{ours, "apply mysql --casc", "--cascade"},
		{ours, "apply files --casc", ""},
		{ours, "syncpipe ", "es files mysql"},
		{ours, "syncpipe files --exp", "--explain"},
		{ours, "syncpipe mysql --casc", "--cascade"},
		{ours, "syncpipe es --until", "--until-quiet"},
		{ours, "syncpipe es --casc", ""},
		{ours, "batch --que", "--queue"},
		{ours, "rsyncnow --sync", "--syncers"},
		{ours, "db-sync --max-", "--max-delete --max-lag --max-load"},
		{ours, "ela --log-format ", "json text"},
		{foreignFirst, "batch --que", ""},
		{foreignFirst, "syncpipe-batch --que", "--queue"},
	}
	for shell, completer := range completers {
		t.Run(shell, func(t *testing.T) {
			harness.Need(t, shell)
			w := *installed
			w.Env = []string{"HOME=" + w.Dir, "SHARE=" + w.At("my prefix/share")}
			for _, c := range cases {
				w.Path = c.path
				offered := slices.Compact(slices.Sorted(strings.FieldsSeq(w.Run(t, completer, c.line))))
				if got := strings.Join(offered, " "); got != c.want {
					t.Errorf("%q offers %q, want %q", c.line, got, c.want)
				}
			}
		})
	}
}
