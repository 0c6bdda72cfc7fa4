package main

import "context"

var notificationStory = story{run: func(context.Context, demo) error { return nil }}
