package upstream

import (
	"regexp"
	"strings"
)

// A value such as a database's URL has secrets among its other settings. One that may be an ordinary word is hidden
// only together with its name or its user, since hiding it everywhere would spoil answers.

var (
	// secretSetting finds the name of a name=value. Its group is set if the name surely stands for a secret.
	// The other endings are those of sort-key and proxy-bypass too. Neither matches authSource or author.
	secretSetting = regexp.MustCompile(`(?i)[\w.-]*?(?:` +
		`(pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|signature|` +
		`(?:api|access|secret)[_-]?key|sess(?:ion)?(?:_?id)?|sid)|auth|key|pass)=`)
	// settingValues read what follows the name, in each way that a program might. A comma, for one, may be part of
	// the value or may start the next setting.
	settingValues = []*regexp.Regexp{
		regexp.MustCompile(`^(?:"[^"]*"|'[^']*')`),
		regexp.MustCompile(`^\S+`),
		regexp.MustCompile(`^"?[^\s"&;]+`),
		regexp.MustCompile(`^"?[^\s"&;,]+`),
	}
	// userInfo finds the user of a URL, and all that follows it up to the path.
	userInfo = regexp.MustCompile(`://([^\s/:]*):([^\s/]+)`)

	plainWord = regexp.MustCompile(`^([a-z]{1,9}|[A-Z]{1,9})$`)
	// nameOrPath matches the likes of created_at and /etc/ssl/client.pem.
	nameOrPath = regexp.MustCompile(`^/?[a-z]{1,9}([_./-][a-z]{1,9})*$`)
)

// noteSettings notes each name=value in a text whose name says that it is a secret, even inside another's value.
func (u *Upstream) noteSettings(text string) {
	for _, at := range secretSetting.FindAllStringSubmatchIndex(text, -1) {
		name := text[at[0]:at[1]]
		surelySecret := at[2] >= 0
		for _, value := range settingValues {
			u.noteSetting(name, value.FindString(text[at[1]:]), surelySecret)
		}
	}
}

func (u *Upstream) noteSetting(name, written string, surelySecret bool) {
	value := strings.Trim(written, `"'`)
	ordinary := plainWord.MatchString(value) || (!surelySecret && nameOrPath.MatchString(value))
	switch {
	case len(value) >= shortestSecret && !ordinary:
		u.noteEscaped(value)
	case len(value) >= shortestCredential:
		u.noteEscaped(name + written)
	}
}

// notePasswordsInURLs notes the password of each URL in a text. People leave an @ unescaped in a user, a password and
// a query alike, so the password may end at any of them.
func (u *Upstream) notePasswordsInURLs(text string) {
	for _, info := range userInfo.FindAllStringSubmatch(text, -1) {
		user := info[1]
		pieces := strings.Split(info[2], "@")
		for end := 1; end < len(pieces); end++ {
			password := strings.Join(pieces[:end], "@")
			u.noteEscaped(user + ":" + password)
			if password != user && !plainWord.MatchString(password) {
				u.noteEscaped(password)
			}
		}
	}
}
