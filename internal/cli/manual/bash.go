package manual

import (
	"fmt"
	"strings"
)

// bashScript takes the function's name, the subcommands, the arms of a case on
// the subcommand, and the command. It needs no bash-completion package.
const bashScript = `%[1]s() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
	local i command='' options='' words='' files=''
	COMPREPLY=()
	# bash splits --name=value into three words.
	if [[ $word == = ]]; then
		word=''
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD-2]}
	fi
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			command=-- files=yes
		elif [[ -z $command && ' %[2]s ' == *" ${COMP_WORDS[i]} "* ]]; then
			command=${COMP_WORDS[i]}
		fi
	done
	case $command in
%[3]s	esac
	[[ $word != -* ]] || words=$options files=''
	if [[ -n $files ]]; then
		compopt -o default 2>/dev/null
	else
		COMPREPLY=($(compgen -W "$words" -- "$word"))
	fi
	return 0
}
# bash 3.2 has no compopt, so there files are the last resort everywhere.
if type compopt >/dev/null 2>&1; then
	complete -F %[1]s %[4]s
else
	complete -o default -F %[1]s %[4]s
fi
`

// bashPlainName takes the plain name and the safe one.
const bashPlainName = `
# The plain name may be another program's. Failing makes bash-completion look further.
if [[ $(type -P %[1]s) -ef $(type -P %[2]s) ]]; then
	eval "$(complete -p %[2]s) %[1]s"
else
	[[ ${BASH_SOURCE[0]##*/} != %[1]s ]]
fi
`

// Bash returns the completion for bash.
func Bash(p Page) string {
	arms := bashArm("''", p)
	for _, command := range p.Commands {
		arms += bashArm(command.Name, command)
	}
	function := "_syncpipe_" + strings.ReplaceAll(p.Name, "-", "_")
	script := fmt.Sprintf(bashScript, function, strings.Join(p.commandNames(), " "), arms, p.SafeName())
	if p.clashes() {
		script += fmt.Sprintf(bashPlainName, p.Name, p.SafeName())
	}
	return script
}

func bashArm(pattern string, p Page) string {
	var b strings.Builder
	var names []string
	fmt.Fprintf(&b, "\t%s)\n\t\tcase $previous in\n", pattern)
	for _, o := range p.Options {
		names = append(names, o.spellings()...)
		if o.Value != "" {
			fmt.Fprintf(&b, "\t\t%s) %s ;;\n", strings.Join(o.spellings(), " | "), bashOffer(o.Choices, o.takesFile()))
		}
	}
	fmt.Fprintf(&b, "\t\t*) %s ;;\n\t\tesac\n", bashOffer(p.commandNames(), p.takesFiles()))
	fmt.Fprintf(&b, "\t\toptions=%s\n\t\t;;\n", shellQuote(strings.Join(names, " ")))
	return b.String()
}

func bashOffer(words []string, files bool) string {
	if files {
		return "files=yes"
	}
	return "words=" + shellQuote(strings.Join(words, " "))
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
