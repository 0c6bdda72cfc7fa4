package gateway

import (
	"encoding/base64"
	"testing"

	"github.com/sluice-console/sluice/web/gateway/upstream"
)

func TestEachPartOfACredentialIsHiddenAndOrdinaryWordsAreNot(t *testing.T) {
	t.Parallel()
	const fromURL, program = `url: "${V}"`, "command: [server], "
	const remote = "url: https://vendor.example, "
	const basic = remote + `headers: {Authorization: "Basic ${V}"}`
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	// An empty want means that the echo must not change.
	for _, c := range []struct{ settings, variable, echo, want string }{
		{fromURL, "https://a.example/botURLSECRET1234567", "POST /botURLSECRET1234567/send", "POST /[hidden]/send"},
		{fromURL, "https://a.example/services/T0/XqZkPwRtYbNmLsVdHgJcFaEu", "/services/T0/XqZkPwRtYbNmLsVdHgJcFaEu",
			"/services/T0/[hidden]"},
		{fromURL, "https://a.example/v1/0f8fad5b-d9cb-469f-a165-70867728950e/", "/v1/0f8fad5b-d9cb-469f-a165-70867728950e",
			"/v1/[hidden]"},
		{fromURL, "https://a.example/bot12%3AAAH4x9Qk2z", "bot12%3AAAH4x9Qk2z, bot12:AAH4x9Qk2z", "[hidden], [hidden]"},
		{fromURL, "https://a.example/mcp?code=Zq81xT0pk3y4&mode=standard", "Zq81xT0pk3y4 standard", "[hidden] standard"},
		{`url: "https://a.example${V}"`, "/hooks/Zq81xT0pk3y4", "/hooks/Zq81xT0pk3y4", "/hooks/[hidden]"},
		{fromURL, "https://shop1234x9.example/v1/", "https://shop1234x9.example/v1/charges", ""},
		{fromURL, "https://a.example/v1alpha1/projects/12345678/asia-northeast1/deployments/gpt-4o-mini/2024-01-01",
			"/v1alpha1/projects/12345678/asia-northeast1/deployments/gpt-4o-mini/2024-01-01", ""},
		{fromURL, "https://a.example/webServices/JSONService", "/webServices/JSONService", ""},
		{`url: "${V}/AC81xT0pk3y4"`, "https://a.example", "/AC81xT0pk3y4", ""},

		{remote + `headers: {Cookie: "session=COOKIESECRET123456; lang=en"}`, "",
			"bad session COOKIESECRET123456 for lang=en", "bad session [hidden] for lang=en"},
		{remote + `headers: {Cookie: "${V}"}`, `theme=standard; auth=true; sid=abcdefghij; u="s%3AZq81xT0pk3y4"`,
			"standard true abcdefghij s:Zq81xT0pk3y4", "standard true [hidden] [hidden]"},
		{remote + `headers: {Authorization: 'Token token="abcdefghij", realm=accounts'}`, "",
			"Token abcdefghij accounts", "Token [hidden] accounts"},
		{remote + `headers: {Authorization: "SSWS abcdef", Accept: application/json}`, "",
			"abcdef application/json", "[hidden] application/json"},
		{remote + `headers: {X-Auth: "ApiKey abcdefghij"}`, "", "ApiKey: abcdefghij", "ApiKey: [hidden]"},
		{remote + `headers: {Authorization: "Zq81xT0pk3y4== x"}`, "", "Zq81xT0pk3y4==", "[hidden]"},

		{program + `env: {DB_PASSWORD: "Tr0ub4dor99 x"}`, "", "Tr0ub4dor99 x, Tr0ub4dor99, x", "[hidden], [hidden], x"},
		{program + `env: {DB_PASSWORD: "correct horse"}`, "", "correct horse, a horse", "[hidden], a horse"},
		{program + `env: {AUTH_HEADER: "Bearer abcdef"}`, "", "Bearer abcdef", "Bearer [hidden]"},
		{program + `env: {DATABASE_URL: "postgres://u:DBPASSSECRET@db/x"}`, "", "DBPASSSECRET at db", "[hidden] at db"},
		{program + `env: {HOOK: "${V}"}`, "https://a.example/hooks/Zq81xT0pk3y4", "/hooks/Zq81xT0pk3y4", "/hooks/[hidden]"},
		{`command: [server, "postgres://postgres:postgres@db/x"]`, "",
			"postgres://postgres:postgres@db/x", "postgres://[hidden]@db/x"},
		{`command: [server, "${V}"]`, "/srv/Zq81xT0pk3y4", "/srv/Zq81xT0pk3y4", ""},
		{program + `env: {DB: "mongodb://app:Xk29fjq81LmZ@db/shop?authSource=administrators"}`, "",
			"Xk29fjq81LmZ administrators", "[hidden] administrators"},
		{program + `env: {DB: "mysql://db/shop?allowPublicKeyRetrieval=true"}`, "", `{"active":true}`, ""},
		{remote + `headers: {X-Callback: "https://app.example/cb?oauth=true"}`, "", `{"active":true}`, ""},
		{remote + `headers: {Cookie: "session_id=abcdefghij; author=margaret; session_type=standard"}`, "",
			"abcdefghij margaret standard", "[hidden] margaret standard"},
		{program + `env: {DB: "postgres://app:SuperSecret99@db/x"}`, "", "SuperSecret99", "[hidden]"},
		{program + `env: {DB: "postgres://postgres:postgres@db/x"}`, "", "postgres", ""},
		{program + `env: {DB: "postgres://app:Yy71bbQQ02zz@h1:5432,h2/x"}`, "", "Yy71bbQQ02zz", "[hidden]"},
		{program + `env: {DB: "host=database password=abcdefghij"}`, "", "database abcdefghij", "database [hidden]"},
		{program + `env: {DB: "https://db/x?access_token=abcdefghij&a=b"}`, "", "abcdefghij", "[hidden]"},
		{`command: [server, "--url=postgres://app:Rr55ttUU81ab@db/x"]`, "", "Rr55ttUU81ab", "[hidden]"},
		{`command: [server, "--api-key=abcdefghij"]`, "", "abcdefghij", "[hidden]"},
		{program + `env: {DB: "smtp://bot@corp.example:Xk29fjq81LmZ@mail:587"}`, "", "Xk29fjq81LmZ", "[hidden]"},
		{program + `env: {DB: "postgres://app:p@ssXk29fjq81LmZ@db/x"}`, "", "p@ssXk29fjq81LmZ", "[hidden]"},
		{program + `env: {DB: "postgres://app:password@db/x"}`, "",
			"//app:password@db reset_password", "//[hidden]@db reset_password"},
		{program + `env: {DB: "postgres://app:postgres@db/x"}`, "", "postgresql", ""},
		{program + `env: {DB: "https://db/x?credential=Xk29fjq81LmZ&passphrase=Yy71bbQQ02zz&authorization=Rr55ttUU81ab"}`,
			"", "Xk29fjq81LmZ Yy71bbQQ02zz Rr55ttUU81ab", "[hidden] [hidden] [hidden]"},
		{program + `env: {DB: "postgres://db/x?password=hunter2"}`, "", "db/x?password=hunter2", "db/x?[hidden]"},
		{program + `env: {DB: "postgres://db/x?password=Xk2,9fjq81LmZ"}`, "", "Xk2,9fjq81LmZ", "[hidden]"},
		{program + `env: {DB: "token=Xk29fjq81LmZ,secret=Yy71bbQQ02zz,mode=standard"}`, "",
			"Xk29fjq81LmZ Yy71bbQQ02zz standard", "[hidden] [hidden] standard"},
		{program + `env: {DB: "host=db password='Xk29 fjq81LmZ'"}`, "", "Xk29 fjq81LmZ", "[hidden]"},
		{program + `env: {DB: "https://db/x?key=Xk29fjq81LmZ"}`, "", "Xk29fjq81LmZ", "[hidden]"},
		{program + `env: {DB: "https://db/x?key=open_sesame"}`, "", "/x?key=open_sesame", "/x?[hidden]"},
		{`command: [server, "--url=https://db/x?access_token=Xk29fjq81LmZ"]`, "", "Xk29fjq81LmZ", "[hidden]"},
		{`command: [server, "--env=API_KEY=Xk29fjq81LmZ"]`, "", "Xk29fjq81LmZ", "[hidden]"},
		{`command: [server, "--proxy-bypass=localhost", "--project-key=PLATFORM", "--sort-key=created_at"]`, "",
			"http://localhost PLATFORM-123 created_at", ""},
		{program + `env: {DB: "smtp://bot:Xk29fjq81LmZ@mail:587?from=bot@corp.example"}`, "", "Xk29fjq81LmZ", "[hidden]"},
		{program + `env: {DB: "AccountKey=/k29fjq81LmZYy71bbQQ=="}`, "", "/k29fjq81LmZYy71bbQQ==", "[hidden]"},
		{program + `env: {DB: 'password="Xk29fjq81LmZ'}`, "", "Xk29fjq81LmZ", "[hidden]"},
		{program + `env: {DB: 'token="Xk29fjq81LmZ v2"'}`, "", "Xk29fjq81LmZ", "[hidden]"},
		{`command: [server, "--db-pass=xK9#mP2!vL7*qR4", "pass=SuperSecret99", "--auth=admin:Hunter22"]`, "",
			"xK9#mP2!vL7*qR4 SuperSecret99 admin:Hunter22", "[hidden] [hidden] [hidden]"},
		{`command: [server, "--license-key=7F3K-9QX2-M4TB", "key=8492017465920384"]`, "",
			"7F3K-9QX2-M4TB 8492017465920384", "[hidden] [hidden]"},
		{`command: [server, "--db-pass=Tr0ub4d&x"]`, "", "Tr0ub4d&x", "[hidden]"},
		{`command: [server, "--ssl-key=/etc/ssl/client.pem"]`, "", "/etc/ssl/client.pem", ""},

		{basic, encode("BASICSECRET123456:X"), "X key BASICSECRET123456", "X key [hidden]"},
		{basic, encode("abcdefghij:x"), "abcdefghij", "[hidden]"},
		{basic, encode("abcde:"), "abcde", "[hidden]"},
		{basic, encode("Zq81xT0pk3y4:x-oauth-basic"), "Zq81xT0pk3y4", "[hidden]"},
		{basic, encode("administrator:hunter2"), "administrator hunter2", "administrator [hidden]"},
		// An account's ID is in the vendor's answers, and in the paths that the agent must call.
		{basic, encode("AC81xT0pk3y4:Zq81xT0pk3y4"), "/AC81xT0pk3y4 Zq81xT0pk3y4", "/AC81xT0pk3y4 [hidden]"},
	} {
		file := "upstreams: {vendor: {kind: mcp, " + c.settings + "}}"
		upstreams, err := upstream.Parse([]byte(file), func(string) (string, bool) { return c.variable, true })
		if err != nil {
			t.Fatalf("%s: %v", c.settings, err)
		}
		if c.want == "" {
			c.want = c.echo
		}
		if got := newSecrets(upstreams[0].Secrets()).hideInText(c.echo); got != c.want {
			t.Errorf("with %s and V=%s\n got %s\nwant %s", c.settings, c.variable, got, c.want)
		}
	}
}
