package web

func (s *Server) routeConnect() {}
