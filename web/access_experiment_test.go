package web_test

var experimentAccess = []accessRule{}
