package api

func (a *API) routeGate() {}
