package web_test

var servingAccess = []accessRule{
	{"GET /metrics", "operator auditor admin monitor", nil},
	{"GET /login/oidc", anyone, nil},
	{"GET /login/oidc/callback", anyone, nil},
}
