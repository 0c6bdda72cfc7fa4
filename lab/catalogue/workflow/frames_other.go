//go:build !unix

package workflow

import "errors"

func encodeFrames(int) error { return errors.ErrUnsupported }
