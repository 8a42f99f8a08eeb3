package mapping

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// builtInFormat matches a format that is given by name, such as strict_date or strictDate.
	builtInFormat = regexp.MustCompile(`^(basic|date|epoch|hour|ordinal|strict|t_?[tT]ime|time|week|year)[a-zA-Z_]*$`)
	capital       = regexp.MustCompile(`[A-Z]`)
	// jodaLetters also matches text in quotes, so that the letters in it stay as they are.
	jodaLetters = regexp.MustCompile(`'[^']*'|Y|x|Z+`)
	// In java.time, Y is the year that a week belongs to, and the letters for a zone differ.
	javaTimeLetters = map[string]string{"Y": "y", "x": "Y", "Z": "XX", "ZZ": "XXX", "ZZZ": "VV"}
)

// translateDateFormat takes the alternatives of a "format", with || between them.
// Elasticsearch reads them with Joda-Time up to version 6, and with java.time from 7.
func (t *Translation) translateDateFormat(label, format string) string {
	// With an 8 in front, Elasticsearch 6.8 too reads a format with java.time.
	sameLibrary := t.from.JavaTime() == t.to.JavaTime() || strings.HasPrefix(format, "8")
	alternatives := strings.Split(format, "||")
	for i, pattern := range alternatives {
		switch {
		case builtInFormat.MatchString(pattern):
			alternatives[i] = snakeCase(pattern) // which every version knows
		case sameLibrary:
			continue
		case t.to.JavaTime():
			alternatives[i] = jodaToJavaTime(pattern)
			t.noteLoss("the date format %s of %s is now %s for java.time, which is stricter than Joda-Time", pattern, label, alternatives[i])
		default:
			t.noteLoss("the date format %s of %s is now read by Joda-Time, where some letters mean something else", pattern, label)
		}
	}
	return strings.Join(alternatives, "||")
}

func snakeCase(name string) string {
	return capital.ReplaceAllStringFunc(name, func(letter string) string { return "_" + strings.ToLower(letter) })
}

func jodaToJavaTime(pattern string) string {
	return jodaLetters.ReplaceAllStringFunc(pattern, func(letters string) string { return cmp.Or(javaTimeLetters[letters], letters) })
}
