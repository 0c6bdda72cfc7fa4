package trace

import (
	"encoding/hex"
	"strings"
	"testing"
)

func FuzzTraceparent(f *testing.F) {
	const ids = "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	for _, seed := range []string{
		"00" + ids,
		" 00" + ids + "\t",
		"ff" + ids,
		"01" + ids + "-more",
		"00" + ids + "-more",
		"4BF92F35-77B3-4DA6-A3CE-929D0E0E4736",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if once := NormalizeID(header); NormalizeID(once) != once {
			t.Fatalf("%q has no one spelling: %q, then %q", header, once, NormalizeID(once))
		}
		id := FromTraceparent(header)
		if id == "" {
			return
		}
		fields := strings.Split(strings.Trim(header, " \t"), "-")
		bytes, err := hex.DecodeString(id)
		if err != nil || len(bytes) != 16 || id != fields[1] || fields[0] == "ff" || (fields[0] == "00" && len(fields) != 4) {
			t.Fatalf("%q gave %q", header, id)
		}
		if NormalizeID(strings.ToUpper(id)) != id || FromTraceparent(header, header) != "" {
			t.Fatalf("%q is not the same trace in capitals, or counts when sent twice", id)
		}
	})
}
