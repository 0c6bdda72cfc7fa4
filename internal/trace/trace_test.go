package trace

import "testing"

const id = "4bf92f3577b34da6a3ce929d0e0e4736"

func TestNormalizeID(t *testing.T) {
	for given, want := range map[string]string{
		"4BF92F35-77B3-4DA6-A3CE-929D0E0E4736": id,
		"00000000000000000000000000000000":     "",
		"Episode-4":                            "Episode-4",
		"DEAD-BEEF":                            "DEAD-BEEF",
	} {
		if got := NormalizeID(given); got != want {
			t.Errorf("NormalizeID(%q) = %q, want %q", given, got, want)
		}
	}
}

func TestFromTraceparent(t *testing.T) {
	valid := "00-" + id + "-00f067aa0ba902b7-01"
	for _, c := range []struct {
		headers []string
		want    string
	}{
		{[]string{valid}, id},
		{[]string{" " + valid + "\t"}, id},
		{[]string{"cc" + valid[2:] + "-later"}, id},
		{[]string{valid + "-later"}, ""},
		{[]string{"ff" + valid[2:]}, ""},
		{[]string{"00-4BF92F3577B34DA6A3CE929D0E0E4736-00f067aa0ba902b7-01"}, ""},
		{[]string{"00-" + id + "-0000000000000000-01"}, ""},
		{[]string{valid, valid}, ""},
		{nil, ""},
	} {
		if got := FromTraceparent(c.headers...); got != c.want {
			t.Errorf("FromTraceparent(%q) = %q, want %q", c.headers, got, c.want)
		}
	}
}

func TestPlaceholdersAreNoIDs(t *testing.T) {
	for _, word := range []string{"None", " null ", "<nil>", "undefined", "N/A", "-", "<no value>", "{{ .id }}", "${ID}"} {
		if got := (Origin{RunID: word, TraceID: word, RootTraceID: word}).WithoutPlaceholders(); got != (Origin{}) {
			t.Errorf("%q leaves %+v", word, got)
		}
	}
	zeros := Origin{RunID: "0", TraceID: "00000000-0000-0000-0000-000000000000", RootTraceID: "0x0000000000000000"}
	if got := zeros.WithoutPlaceholders(); got != (Origin{RunID: "0"}) {
		t.Errorf("zeros leave %+v", got)
	}
	genuine := Origin{RunID: "nonesuch", TraceID: "0", RootTraceID: id}
	if got := genuine.WithoutPlaceholders(); got != genuine {
		t.Errorf("%+v became %+v", genuine, got)
	}
}
