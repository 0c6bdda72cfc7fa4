package views

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/review"
)

// Files describes the uploads that a page's evidence names, by ID.
type Files map[string]review.File

// argument is one top-level argument of an action, laid out for reading.
type argument struct{ name, value string }

// isLong reports whether the value needs the whole width, as a command or a piece of code does.
func (a argument) isLong() bool { return len(a.value) > 32 || strings.Contains(a.value, "\n") }

// arguments splits an object into its members, in the order sent. A string keeps its own line
// breaks and quotes, so that a command reads as it will run. ok is false for any other JSON.
func arguments(args json.RawMessage) (list []argument, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(args))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return nil, exactjson.IsAbsent(args)
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, false
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, false
		}
		shown := exactjson.Indent(value)
		var text string
		if value[0] == '"' && json.Unmarshal(value, &text) == nil {
			shown = `"` + text + `"`
		}
		list = append(list, argument{name.(string), shown})
	}
	return list, true
}

// Changes is a unified diff of two texts, without its file names.
func Changes(before, after string) string {
	withEnd := func(text string) string { return pick(text == "", "", strings.TrimSuffix(text, "\n")+"\n") }
	return strings.TrimPrefix(udiff.Unified("a", "b", withEnd(before), withEnd(after)), "--- a\n+++ b\n")
}

// argumentChanges leaves out the diff's first line, whose line numbers mean nothing to a reviewer.
func argumentChanges(before, after json.RawMessage) string {
	_, lines, _ := strings.Cut(Changes(exactjson.Indent(before), exactjson.Indent(after)), "\n")
	return lines
}

// The ways to play something in place.
const (
	asImage = "image"
	asVideo = "video"
	asAudio = "audio"
)

var players = map[string]string{
	".mp4": asVideo, ".m4v": asVideo, ".mov": asVideo, ".webm": asVideo, ".ogv": asVideo,
	".mp3": asAudio, ".m4a": asAudio, ".wav": asAudio, ".flac": asAudio,
	".ogg": asAudio, ".oga": asAudio, ".opus": asAudio,
}

// playerFor goes by the address's extension, and guesses an image where there is none.
func playerFor(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return asImage
	}
	return cmp.Or(players[strings.ToLower(path.Ext(parsed.Path))], asImage)
}

// PlayerOf is image, video or audio for an upload that can be shown in place, and otherwise "".
func PlayerOf(file review.File) string {
	family, _, _ := strings.Cut(file.MediaType, "/")
	return pick(family == asImage || family == asVideo || family == asAudio, family, "")
}
