package web

func (s *Server) routeLoad() {}
