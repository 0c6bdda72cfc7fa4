package web_test

var connectAccess = []accessRule{
	{"GET /connect", people, nil},
	{"GET /connect/api", people, nil},
	{"POST /mcp", "agent", nil},
	{"GET /mcp", "agent", nil},
	{"DELETE /mcp", "agent", nil},
}
