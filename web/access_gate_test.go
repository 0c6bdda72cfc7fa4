package web_test

var gateAccess = []accessRule{}
