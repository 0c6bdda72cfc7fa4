package web

import "github.com/sluice-console/sluice/queue/review"

func (s *Server) routeGate() {
	s.get("/outcomes", s.showOutcomes)
	s.post("/outcomes/settle", s.settleSelected, s.showOutcomes)
	s.get("/outcomes.csv", s.exportOutcomes)
	s.get("/outcomes/statement", s.showStatement)
	s.post("/outcomes/statement", s.previewStatement, s.showStatement)
	s.post("/outcomes/statement/confirm", s.confirmStatement, s.showStatementAgain)
	s.get("/actions/:id", s.showAction)
	s.post("/actions/:id/resolve", s.resolveAction, s.showAction)
	s.post("/actions/:id/allow-attempt", s.allowAttempt, s.showAction)
	s.post("/actions/:id/mark-unknown", s.markUnknown, s.showAction)
	s.get("/runs/:id", s.showRun)

	s.get("/halts", s.showHalts)
	s.post("/halts", s.setHalt, s.showHalts)
	s.post("/halts/:id/lift", s.liftHalt, s.showHalts)
	s.post("/breakers/close", s.closeBreaker, s.showHalts)
	s.get("/agents/cancel-reviews", s.showCancelAgent)
	s.post("/agents/cancel-reviews", s.cancelAgent, s.showCancelAgent)

	s.panels[review.Approval] = s.approvalPanel
	s.panels[review.Question] = s.questionPanel
	s.panels[review.Outcome] = s.outcomePanel
}
