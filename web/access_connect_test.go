package web_test

var connectAccess = []accessRule{}
