package web

import "github.com/sluice-console/sluice/queue/review"

// HasPanel lets the tests outside this package ask whether a kind of review has its panel.
func (s *Server) HasPanel(kind review.KindName) bool { return s.panels[kind] != nil }
