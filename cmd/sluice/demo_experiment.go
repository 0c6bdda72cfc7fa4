package main

import "context"

var experimentStory = story{run: func(context.Context, demo) error { return nil }}
