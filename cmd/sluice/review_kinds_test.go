package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/review"
)

func TestTheHelpListsEveryKindOfReview(t *testing.T) {
	flag, _ := reflect.TypeFor[reviewListCommand]().FieldByName("Kind")
	help := flag.Tag.Get("help")
	for _, kind := range review.KindNames {
		if !strings.Contains(help, string(kind)) {
			t.Errorf("the help of --kind leaves out %s: %s", kind, help)
		}
	}
}
