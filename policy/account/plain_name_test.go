package account_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy/account"
)

func TestPlainNamesStayReadableAndApart(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"Dana_":                                 "dana_",
		"O'Brien@example.org":                   "obrien-ed48960d@example.org",
		"José.Müller":                           "jose.muller-f8a3d351",
		"Jose\u0301.Mu\u0308ller":               "jose.muller-f8a3d351",
		"Søren Weiß":                            "soren-weiss-23a4048c",
		"sam_example.com#EXT#@corp.example.org": "sam_example.com-ext-0da629d5@corp.example.org",
	} {
		if got := account.PlainName(name); got != want {
			t.Errorf("%q is spelt %q, want %q", name, got, want)
		}
	}
	long := strings.Repeat("a", 70)
	owners := map[string]string{}
	for _, name := range []string{
		"李雷@example.org", "韩梅@example.org", "a李", "a韩", "a", long + "1", long + "2", "#", "!",
		"dana@example.org", "däna@example.org", "dana'@example.org", "dana@exämple.org", "ｄana@example.org",
	} {
		plain := account.PlainName(name)
		if other, taken := owners[plain]; taken {
			t.Errorf("%q and %q are both spelt %q", name, other, plain)
		}
		owners[plain] = name
	}
}

func TestARequestersNameMayBeSpeltEitherWay(t *testing.T) {
	t.Parallel()
	fromProvider := account.PlainName("José")
	for _, c := range []struct {
		written, person string
		want            bool
	}{
		{" JOSÉ ", fromProvider, true},
		{fromProvider, fromProvider, true},
		{"José", "jose", true},
		{"Dana_", "dana_", true},
		{"dana_", "dana", false},
		{"Josè", fromProvider, false},
		{"", "jose", false},
	} {
		if got := account.MayMean(c.written, c.person); got != c.want {
			t.Errorf("MayMean(%q, %q) is %t", c.written, c.person, got)
		}
	}
}

func FuzzPlainName(f *testing.F) {
	for _, seed := range []string{"o'brien", "@", "_a@b@c", "é@" + strings.Repeat("d", 70), "\xff", "İ", "㎒ 李"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		plain := account.PlainName(name)
		if strings.TrimSpace(name) != "" && (check.Name("name", plain) != nil || account.PlainName(plain) != plain) {
			t.Fatalf("%q is spelt %q, which is not a name in Sluice", name, plain)
		}
	})
}
