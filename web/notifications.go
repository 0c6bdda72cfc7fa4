package web

func (s *Server) routeNotifications() {}
