package web_test

var gatewayAccess = []accessRule{
	{route: "GET /upstreams", allowed: people},
	{route: "GET /gateway/*", allowed: "agent"},
	{route: "HEAD /gateway/*", allowed: "agent"},
	{route: "POST /gateway/*", allowed: "agent"},
	{route: "PUT /gateway/*", allowed: "agent"},
	{route: "PATCH /gateway/*", allowed: "agent"},
	{route: "DELETE /gateway/*", allowed: "agent"},
}
