package gateway

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// hideInJSON hides the secrets in each string of a JSON text after decoding it. So it finds them however they are
// escaped, even in JSON that is inside a string, and the text stays valid. Numbers keep their digits.
func (s secrets) hideInJSON(data []byte) ([]byte, error) {
	tolerant := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	var cleaned bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), tolerant...)
	encoder := jsontext.NewEncoder(&cleaned, tolerant...)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(cleaned.Bytes()), nil
		}
		if err != nil {
			return nil, err
		}
		if kind := token.Kind(); kind == '"' || kind == '0' {
			text := token.String()
			if without := s.hideInText(text); without != text {
				token = jsontext.String(without)
			}
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
