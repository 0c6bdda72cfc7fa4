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
	// settingValue reads what follows the name.
	settingValue = regexp.MustCompile(`^(?:"[^"]*"|'[^']*'|[^\s"&;]+)`)
	// userInfo finds the user and the password of a URL. People leave an @ in either unescaped.
	userInfo = regexp.MustCompile(`://([^\s/:]*):([^\s/]+)@`)

	plainWord = regexp.MustCompile(`^([a-z]{1,9}|[A-Z]{1,9})$`)
)

// noteSettings notes each name=value in a text whose name says that it is a secret, even inside another's value.
func (u *Upstream) noteSettings(text string) {
	for _, at := range secretSetting.FindAllStringSubmatchIndex(text, -1) {
		name := text[at[0]:at[1]]
		surelySecret := at[2] >= 0
		written := settingValue.FindString(text[at[1]:])
		// A comma may be part of the value, or may start the next setting.
		beforeComma, _, _ := strings.Cut(written, ",")
		for _, candidate := range []string{written, beforeComma} {
			u.noteSetting(name, candidate, surelySecret)
		}
	}
}

func (u *Upstream) noteSetting(name, written string, surelySecret bool) {
	value := strings.Trim(written, `"'`)
	isPath := strings.HasPrefix(value, "/")
	mayBeWord := len(value) < shortestSecret || plainWord.MatchString(value)
	switch {
	case !mayBeWord && (surelySecret || (looksLikeKey(value) && !isPath)):
		u.noteEscaped(value)
	case len(value) >= shortestCredential && !isPath:
		u.noteEscaped(name + written)
	}
}

// notePasswordsInURLs notes the password of each URL in a text.
func (u *Upstream) notePasswordsInURLs(text string) {
	for _, info := range userInfo.FindAllStringSubmatch(text, -1) {
		user, password := info[1], info[2]
		u.noteEscaped(user + ":" + password)
		if password != user && !plainWord.MatchString(password) {
			u.noteEscaped(password)
		}
	}
}
