package address_test

import (
	"testing"

	"github.com/sluice-console/sluice/internal/address"
)

func TestALinkNamesOneProject(t *testing.T) {
	t.Parallel()
	for link, want := range map[string]string{
		"/":                          "/?project=studio",
		"/runs/a%2Fb%3F":             "/runs/a%2Fb%3F?project=studio",
		"/audit?type=a+b#last":       "/audit?project=studio&type=a+b#last",
		"/halts#why?project=film":    "/halts?project=studio#why?project=film",
		"/?project=":                 "/?project=studio",
		"/?tab=all&project=film":     "/?tab=all&project=film",
		"https://example.org/budget": "https://example.org/budget?project=studio",
	} {
		if got := address.InProject(link, "studio"); got != want {
			t.Errorf("%s became %s, want %s", link, got, want)
		}
	}
}
