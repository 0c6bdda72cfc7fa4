package main

import "context"

var outageStory = story{run: func(context.Context, demo) error { return nil }}
