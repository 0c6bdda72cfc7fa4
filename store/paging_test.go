package store_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/store"
)

func TestEachFormOfCursorReadsOnlyItsOwn(t *testing.T) {
	id := ids.New()
	for form, c := range map[string]struct {
		read func(store.Paging) (any, error)
		good map[string]string // This maps a cursor to what is read from it.
		bad  []string
	}{
		"number": {
			read: func(p store.Paging) (any, error) { return p.CursorNumber() },
			good: map[string]string{"": "0", "0": "0", store.NumberCursor(42): "42"},
			bad:  []string{"-1", "1.5", "1_2", "99999999999999999999"},
		},
		"pair": {
			read: func(p store.Paging) (any, error) {
				first, second, err := p.CursorPair()
				return fmt.Sprint(first, second), err
			},
			good: map[string]string{"": "0 0", "7_9": "7 9", store.PairCursor(-7, 9): "-7 9"},
			bad:  []string{"7", "7_", "_9", "7_9_1"},
		},
		"ID": {
			read: func(p store.Paging) (any, error) { return p.CursorID() },
			good: map[string]string{"": "", id: id},
			bad:  []string{id[1:], id + "\n", "42"},
		},
		"hex": {
			read: func(p store.Paging) (any, error) { return p.CursorHex(3) },
			good: map[string]string{"": "", "0af": "0af"},
			bad:  []string{"0a", "0aff", "0AF"},
		},
		"name": {
			read: func(p store.Paging) (any, error) {
				return p.CursorName(func(name string) (bool, error) { return name != "zzz", nil })
			},
			good: map[string]string{"": "", "render": "render"},
		},
	} {
		for cursor, want := range c.good {
			got, err := c.read(store.Paging{Cursor: cursor})
			if err != nil || fmt.Sprint(got) != want {
				t.Errorf("%s: %q reads as %v (%v), want %s", form, cursor, got, err, want)
			}
		}
		for _, cursor := range append(c.bad, "zzz", "\x00\xff") {
			if _, err := c.read(store.Paging{Cursor: cursor}); !errors.Is(err, store.ErrCursor) {
				t.Errorf("%s: %q gives %v, want ErrCursor", form, cursor, err)
			}
		}
	}
}
