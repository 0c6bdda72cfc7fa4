"""Prints a model's streamed reply. Its twins are edits of this file."""

import http.client
import json
import os
import sys
import urllib.request


def ask():
    """Returns the text so far, and whether the model said that it had finished."""
    request = urllib.request.Request(os.environ["MODEL_URL"] + "/chat/completions", data=b'{"stream": true}')
    text = ""
    try:
        with urllib.request.urlopen(request, timeout=10) as reply:
            for line in reply:
                if line.strip() == b"data: [DONE]":
                    return text, True
                if line.startswith(b"data: "):
                    text += json.loads(line[6:])["choices"][0]["delta"]["content"]
    except (OSError, ValueError, http.client.HTTPException) as error:
        print("the stream broke:", error, file=sys.stderr)
    return text, False


for attempt in range(3):
    text, finished = ask()
    if finished:
        print(json.dumps({"text": text}))
        sys.exit(0)
sys.exit(1)
