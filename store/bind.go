package store

import (
	"reflect"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
)

func bindAll(args []any) ([]any, error) {
	bound := make([]any, len(args))
	for i, arg := range args {
		value, err := bind(arg)
		if err != nil {
			return nil, err
		}
		bound[i] = value
	}
	return bound, nil
}

// bind reduces an argument to int64, string or bytes, so that neither driver's own
// conversions (of a Stringer, say) can make the databases differ.
func bind(arg any) (any, error) {
	switch value := arg.(type) {
	case string:
		if check.Storable(value) {
			return arg, nil // the commonest case, with no allocation
		}
	case time.Time:
		return Micros(value), nil
	case jsonColumn:
		data, err := exactjson.Marshal(value.v)
		return string(data), err
	case bool:
		if value {
			return int64(1), nil
		}
		return int64(0), nil
	}
	switch value := reflect.ValueOf(arg); {
	case value.CanInt():
		return value.Int(), nil
	case value.Kind() != reflect.String:
		return arg, nil
	case check.Storable(value.String()):
		return value.String(), nil
	default:
		return nil, errUnstorable
	}
}

// sizeOf counts the bytes of bound values.
func sizeOf(row []any) (size int) {
	for _, value := range row {
		switch value := value.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	return size
}
