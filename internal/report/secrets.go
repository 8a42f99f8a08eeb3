package report

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"syncpipe/internal/wire"
)

// hidden stands where a secret stood.
const hidden = "***"

var (
	urlInText = regexp.MustCompile(`(?i)[a-z][a-z0-9+.-]*://\S*`)
	// hostAndPort is what stands between :// and the path of a URL that has no account.
	hostAndPort = regexp.MustCompile(`^(\[[^\]]*\]|[^:@]*)(:\d*)?(,.*)?$`)
	// passwordInText is for an option that nobody knows, and that an error therefore quotes.
	passwordInText = regexp.MustCompile(`(?i)(-(?:password|passwd|secret|token|api-key)=)\S+`)
)

// Secrets are the texts that a report must not have. The zero value is ready for use,
// and its methods may be called at the same time.
type Secrets struct {
	mu sync.Mutex
	// texts has the longest first, since one may hold another.
	texts []string
}

// Add takes a secret, which a message may also quote or spell as part of a URL.
func (s *Secrets) Add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	quoted := strconv.Quote(secret)
	unescaped, _ := url.PathUnescape(secret)
	for _, text := range []string{secret, quoted[1 : len(quoted)-1], url.QueryEscape(secret), unescaped} {
		if strings.TrimSpace(text) != "" && !slices.Contains(s.texts, text) {
			s.texts = append(s.texts, text)
		}
	}
	slices.SortStableFunc(s.texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// AddPair takes "id:key" or "Name: value", of which the second half is a secret by itself.
func (s *Secrets) AddPair(pair string) {
	s.Add(pair)
	_, value, _ := strings.Cut(pair, ":")
	s.Add(strings.TrimSpace(value))
	if words := strings.Fields(value); len(words) > 1 { // as in "Bearer TOKEN"
		s.Add(words[len(words)-1])
	}
}

// AddCommand takes a command line, any argument of which may be a password, as that of sshpass is.
func (s *Secrets) AddCommand(command string) {
	words := strings.Fields(command)
	if len(words) < 2 {
		return
	}
	s.Add(command)
	for _, word := range words[1:] {
		word = strings.Trim(word, `"'`)
		_, value, _ := strings.Cut(word, "=")
		candidates := []string{word, value}
		if len(word) > 2 && word[0] == '-' && word[1] != '-' { // as in -pSECRET
			candidates = append(candidates, word[2:])
		}
		for _, text := range candidates {
			// These would take ordinary words out of the messages.
			if len(text) > len("yes") && text != "rsync" {
				s.Add(text)
			}
		}
	}
}

// Hide returns a message without the secrets, and without the account of any URL.
func (s *Secrets) Hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range s.texts {
		text = hideWord(text, secret)
	}
	text = passwordInText.ReplaceAllString(text, "${1}"+hidden)
	return urlInText.ReplaceAllStringFunc(text, func(address string) string {
		bare, _ := WithoutAccounts(address)
		return bare
	})
}

func (s *Secrets) hideEach(texts []string) []wire.Bytes {
	var list []wire.Bytes
	for _, text := range texts {
		list = append(list, wire.Bytes(s.Hide(text)))
	}
	return list
}

// longSecret is the length from which a secret is hidden even inside a word. Hiding
// a shorter one there would spell it out to whoever knows the word.
const longSecret = 8

func hideWord(text, secret string) string {
	if len(secret) >= longSecret || !strings.Contains(text, secret) {
		return strings.ReplaceAll(text, secret, hidden)
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		end := i + len(secret)
		if strings.HasPrefix(text[i:], secret) && !isWordByte(text, i-1) && !isWordByte(text, end) {
			out.WriteString(hidden)
			i = end - 1
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

func isWordByte(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// WithoutAccounts returns an operand without the accounts and the query strings of its
// URLs, and what it has taken out. It doesn't parse them, since they may be malformed.
func WithoutAccounts(operand string) (bare string, taken []string) {
	pieces := strings.Split(operand, "://")
	for i := 1; i < len(pieces); i++ {
		piece := pieces[i]
		// An @ after the first slash is part of the path, unless that slash is part of a password.
		authority, _, _ := strings.Cut(piece, "/")
		isHTTP := !strings.HasSuffix(strings.ToLower(pieces[i-1]), "rsync")
		at := strings.LastIndexByte(piece, '@')
		if !isHTTP && (strings.Contains(authority, "@") || hostAndPort.MatchString(authority)) {
			at = strings.LastIndexByte(authority, '@')
		}
		if at >= 0 {
			taken = append(taken, piece[:at])
			piece = piece[at+1:]
		}
		if before, query, found := strings.Cut(piece, "?"); found && isHTTP {
			taken = append(taken, query)
			piece = before
		}
		pieces[i] = piece
	}
	return strings.Join(pieces, "://"), taken
}
