package web

func (s *Server) routeAudit() {}
