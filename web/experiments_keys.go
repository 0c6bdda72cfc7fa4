package web

import (
	"strings"

	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/views"
)

const signingKeysPath = "/settings/keys"

func (s *Server) routeSigningKeys() {
	s.get(signingKeysPath, s.showSigningKeys)
	s.post(signingKeysPath, s.registerSigningKey, s.showSigningKeys)
	s.post(signingKeysPath+"/:id/revoke", s.revokeSigningKey, s.showSigningKeys)
}

func (s *Server) showSigningKeys(v *visit) error {
	keys, err := s.q.Experiments.Keys(v.ctx, v.actor)
	if err != nil {
		return err
	}
	return v.render(views.SigningKeysPage(keys))
}

func (s *Server) registerSigningKey(v *visit) error {
	request := experiment.NewKey{Name: v.field("name"), PublicKey: v.field("public_key"), Owner: v.field("owner")}
	if strings.Contains(request.PublicKey, "PRIVATE KEY") {
		v.Request().PostForm.Del("public_key") // so that the refusal does not put it in a page
	}
	key, _, err := s.q.Experiments.RegisterKey(v.ctx, v.actor, request)
	if err != nil {
		return err
	}
	return v.redirect(signingKeysPath, "Registered the key "+key.Name+".")
}

func (s *Server) revokeSigningKey(v *visit) error {
	key, err := s.q.Experiments.RevokeKey(v.ctx, v.actor, v.param("id"), v.field("reason"))
	if err != nil {
		return err
	}
	return v.redirect(signingKeysPath, "Revoked the key "+key.Name+". The reports that it signed no longer qualify.")
}
