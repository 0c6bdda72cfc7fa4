package account

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-console/sluice/internal/check"
)

// maxName is the longest name that check.Name accepts.
const maxName = 64

var (
	// respelling drops apostrophes, and spells the Latin letters that are not a plain letter with an accent.
	respelling = strings.NewReplacer(
		"'", "", "’", "",
		"ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i",
	)
	accents    = regexp.MustCompile(`\p{Mn}`)
	notInNames = regexp.MustCompile(`[^a-z0-9._@+-]+`)
)

func isOtherWriting(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// PlainName spells a name from an identity provider as a name in Sluice, which must be safe in a URL and a shell.
// A name that is already safe is only folded. If letters have to be left out, the result gets a digest of the whole
// name, so that two people do not end up with the same remainder. An empty name stays empty.
func PlainName(name string) string {
	name = FoldName(name)
	if name == "" || check.Name("name", name) == nil {
		return name
	}
	decomposed := strings.ToLower(norm.NFKD.String(name))
	latin := respelling.Replace(accents.ReplaceAllString(decomposed, ""))
	user, domain, isAddress := strings.Cut(notInNames.ReplaceAllString(latin, "-"), "@")
	user = strings.Trim(user, "._+-")
	if isAddress {
		domain = "@" + domain
	}
	if user != "" && len(user+domain) <= maxName && !strings.ContainsFunc(latin, isOtherWriting) {
		return user + domain
	}

	if user == "" {
		user = "user"
	}
	digest := sha256.Sum256([]byte(decomposed))
	marked := fmt.Sprintf("%.40s-%x", user, digest[:4])
	if len(marked+domain) > maxName {
		return marked
	}
	return marked + domain
}
