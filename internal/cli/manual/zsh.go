package manual

import (
	"fmt"
	"strings"
)

// zshPlainName takes the safe name and the plain one.
const zshPlainName = `#compdef %[1]s -p %[2]s

# The plain name may be another program's. As a pattern, it leaves that one's completion in place.
[[ $service == %[1]s || ${${(Q)words[1]}:c} -ef $commands[%[1]s] ]] || return 1
{
%[3]s} always {
	_compskip=all
}
`

// Zsh returns the completion for zsh, as the body of an autoloaded function.
func Zsh(p Page) string {
	body := zshArguments(p)
	if len(p.Commands) > 0 {
		body = "local context state state_descr line\nlocal -A opt_args\n" + body + "case $state:$line[1] in\n"
		for _, command := range p.Commands {
			body += "command:" + command.Name + ")\n" + zshArguments(command) + ";;\n"
		}
		body += "*) (( compstate[nmatches] )) ;;\nesac\n"
	}
	if p.clashes() {
		return fmt.Sprintf(zshPlainName, p.SafeName(), p.Name, body)
	}
	return "#compdef " + p.Name + "\n\n" + body
}

var zshSigns = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`)

func zshArguments(p Page) string {
	var specs []string
	for _, o := range p.Options {
		for _, name := range o.spellings() {
			specs = append(specs, zshOption(name, o))
		}
	}
	switch {
	case len(p.Commands) > 0:
		var commands []string
		for _, command := range p.Commands {
			commands = append(commands, command.Name+`\:`+shellQuote(command.Summary))
		}
		specs = append(specs, "1:command:(("+strings.Join(commands, " ")+"))", "*:: :->command")
	case p.takesFiles():
		specs = append(specs, "*:file:_files")
	default:
		specs = append(specs, "*:operand: ")
	}
	text := "_arguments -s -S"
	for _, spec := range specs {
		text += " \\\n\t" + shellQuote(spec)
	}
	return text + "\n"
}

// zshOption lets every option repeat: some must, and a grammar doesn't always say which.
func zshOption(name string, o Option) string {
	help := "[" + zshSigns.Replace(firstSentence(o.Help)) + "]"
	if o.Value == "" {
		return "*" + name + help
	}
	joiner, action := "+", " "
	if strings.HasPrefix(name, "--") {
		joiner = "="
	}
	if o.takesFile() {
		action = "_files"
	} else if len(o.Choices) > 0 {
		action = "(" + strings.Join(o.Choices, " ") + ")"
	}
	return "*" + name + joiner + help + ":" + zshSigns.Replace(o.Value) + ":" + action
}
