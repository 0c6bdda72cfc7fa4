package web

func (s *Server) routeSettings() {}
