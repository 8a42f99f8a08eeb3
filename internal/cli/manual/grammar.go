package manual

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// FromGrammar describes a kong command. Each subcommand repeats the flags that it inherits.
func FromGrammar(node *kong.Node) Page {
	page := Page{Name: node.Name, Summary: firstSentence(node.Help)}
	if command, ok := reflect.TypeAssert[interface{ Examples() string }](node.Target.Addr()); ok {
		for _, paragraph := range paragraphs(command.Examples()) {
			page.addParagraph(paragraph)
		}
	}
	for _, operand := range node.Positional {
		page.Operands = append(page.Operands, Operand{Name: strings.ToUpper(operand.Name), Help: operand.Help})
	}
	for _, flags := range node.AllFlags(true) {
		for _, flag := range flags {
			page.Options = append(page.Options, fromFlag(flag))
		}
	}
	for _, child := range node.Children {
		page.Commands = append(page.Commands, FromGrammar(child))
	}
	return page
}

func fromFlag(flag *kong.Flag) Option {
	option := Option{Long: flag.Name, Help: flag.Help, Default: flag.Default, Aliases: flag.Aliases, Narrows: flag.Tag.Has("narrows")}
	if flag.Short != 0 {
		option.Short = string(flag.Short)
	}
	if flag.Group != nil {
		option.Group = strings.TrimSuffix(flag.Group.Title, ":")
	}
	if flag.IsBool() || flag.IsCounter() {
		return option
	}
	option.Value = cmp.Or(flag.PlaceHolder, strings.ToUpper(flag.Name))
	if strings.Contains(option.Value, "|") {
		option.Choices = strings.Split(option.Value, "|")
	} else if flag.Enum != "" {
		option.Choices = flag.EnumSlice()
	}
	return option
}
