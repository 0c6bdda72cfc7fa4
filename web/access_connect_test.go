package web_test

var connectAccess = []accessRule{
	{"POST /mcp", "agent", nil},
	{"GET /mcp", "agent", nil},
	{"DELETE /mcp", "agent", nil},
}
