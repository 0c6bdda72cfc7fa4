package web

func (s *Server) routeGate() {}
