package cli

import (
	"fmt"
	"io"
	"os"
)

// ReadInput reads a file, or standard input for "-". It refuses one past the limit without reading it all.
func ReadInput(name string, limit int64) ([]byte, error) {
	file := os.Stdin
	if name != "-" {
		opened, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		file = opened
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than %d KiB, which is the most", name, limit>>10)
	}
	return content, nil
}
