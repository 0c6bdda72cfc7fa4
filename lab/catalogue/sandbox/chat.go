package sandbox

import (
	"fmt"
	"net/http"
)

// streamChat sends the script as OpenAI's chat API would, whatever the prompt. It is no effect, so it has no record.
func streamChat(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, sentence := range script {
		fmt.Fprintf(w, `data: {"choices": [{"delta": {"content": %q}}]}`+"\n\n", sentence)
	}
	fmt.Fprint(w, `data: {"choices": [], "usage": {"prompt_tokens": 12, "completion_tokens": 27}}`+"\n\n")
	fmt.Fprint(w, "data: [DONE]\n\n")
}
