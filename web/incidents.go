package web

func (s *Server) routeIncidents() {}
