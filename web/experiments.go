package web

func (s *Server) routeExperiments() {}
