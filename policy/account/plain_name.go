package account

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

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

// PlainName spells a name from an identity provider as a name in Sluice, which must be safe in a URL and a shell.
// A name that is already safe is only folded. Any other gets a digest of its own spelling, because its plain letters
// alone may be a colleague's name: O'Brien is not OBrien. An empty name stays empty.
func PlainName(name string) string {
	name = FoldName(name)
	if name == "" || check.Name("name", name) == nil {
		return name
	}
	user, domain := plainLetters(name)
	digest := sha256.Sum256([]byte(norm.NFC.String(name)))
	marked := fmt.Sprintf("%.40s-%x", cmp.Or(user, "user"), digest[:4])
	if len(marked+domain) > maxName {
		return marked
	}
	return marked + domain
}

// MayMean reports whether a name that an agent wrote could be that of a person in Sluice. The agent may know them by
// their name at the identity provider, or add accents that their account lacks. This can be true of several people,
// so use it only to refuse.
func MayMean(written, person string) bool {
	written = FoldName(written)
	if written == "" {
		return false
	}
	if check.Name("name", written) == nil {
		return strings.EqualFold(written, person)
	}
	user, domain := plainLetters(written)
	return strings.EqualFold(PlainName(written), person) || strings.EqualFold(user+domain, person)
}

// plainLetters respells a folded name. If it is an address, domain is the part from its @ on.
func plainLetters(name string) (user, domain string) {
	decomposed := strings.ToLower(norm.NFKD.String(name))
	latin := respelling.Replace(accents.ReplaceAllString(decomposed, ""))
	user, domain, isAddress := strings.Cut(notInNames.ReplaceAllString(latin, "-"), "@")
	if isAddress {
		domain = "@" + domain
	}
	return strings.Trim(user, "._+-"), domain
}
