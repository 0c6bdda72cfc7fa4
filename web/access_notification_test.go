package web_test

var notificationAccess = []accessRule{}
