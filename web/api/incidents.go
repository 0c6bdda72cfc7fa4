package api

func (a *API) routeIncidents() {}
