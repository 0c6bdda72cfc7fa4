package web

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/mcp"
)

// maxTokenChoices bounds the limited tokens that the Connect page offers. The list of tokens links to any other.
const maxTokenChoices = 12

func (s *Server) routeConnect() {
	s.get("/connect", s.showConnect)
	s.get(views.APIReferencePath, s.showReference)
	// Clients probe with GET and DELETE, and the protocol says what they must be told.
	methods := []string{http.MethodPost, http.MethodGet, http.MethodDelete}
	s.echo.Match(methods, "/mcp", echo.WrapHandler(mcp.New(s.q, s.tokens)))
}

func (s *Server) showConnect(v *visit) error {
	chosen := slices.IndexFunc(views.ConnectGuides, func(guide views.ConnectGuide) bool {
		return guide.ID == v.QueryParam("from")
	})
	all, err := s.q.Accounts.Tokens(v.ctx, v.actor)
	if err != nil {
		return err
	}
	var tokens views.ConnectTokens
	for _, token := range all {
		if len(token.Allow) == 0 || token.Expired(v.frame.Now) {
			continue
		}
		isChosen := token.Name == v.QueryParam("token")
		if isChosen {
			tokens.Chosen = token
		}
		if isChosen || len(tokens.Limited) < maxTokenChoices {
			tokens.Limited = append(tokens.Limited, token)
		}
	}
	return v.render(views.ConnectWith(views.ConnectGuides[max(0, chosen)], tokens))
}

func (s *Server) showReference(v *visit) error {
	return v.render(views.APIReference(referenceOf(s.openAPI, v.QueryParam("topic"))))
}
