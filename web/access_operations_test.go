package web_test

var operationsAccess = []accessRule{}
