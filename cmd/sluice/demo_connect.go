package main

import "context"

var connectStory = story{run: func(context.Context, demo) error { return nil }}
