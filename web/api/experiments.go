package api

func (a *API) routeExperiments() {}
