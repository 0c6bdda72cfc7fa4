package main

import "context"

var invoiceStory = story{run: func(context.Context, demo) error { return nil }}
