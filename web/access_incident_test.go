package web_test

var incidentAccess = []accessRule{}
