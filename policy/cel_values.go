package policy

import (
	"fmt"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// scalarTypes are the types that scalarText accepts.
var scalarTypes = []*cel.Type{cel.IntType, cel.UintType, cel.DoubleType, cel.StringType}

// scalarText writes a string or a number, so that 42, 42.0 and "42" are all the same text.
func scalarText(value ref.Val) (text string, ok bool) {
	switch value := value.(type) {
	case types.String, types.Int, types.Uint:
		return fmt.Sprint(value.Value()), true
	case types.Double:
		if value == 0 {
			return "0", true // Negative zero is zero too.
		}
		return strconv.FormatFloat(float64(value), 'f', -1, 64), true
	default:
		return "", false
	}
}

func itemsOf(list traits.Lister) (items []ref.Val) {
	for i := range list.Size().(types.Int) {
		items = append(items, list.Get(i))
	}
	return items
}

// unwrapOptional gives the value inside an optional, or null if it has none.
func unwrapOptional(value ref.Val) ref.Val {
	optional, isOptional := value.(*types.Optional)
	switch {
	case !isOptional:
		return value
	case optional.HasValue():
		return optional.GetValue()
	default:
		return types.NullValue
	}
}

// typeName names a value's type for a sentence. All numbers are of one type.
func typeName(value ref.Val) string {
	switch value.Type() {
	case types.IntType, types.UintType, types.DoubleType:
		return "a number"
	case types.BoolType:
		return "a boolean"
	case types.MapType:
		return "an object"
	case types.NullType:
		return "null"
	default:
		return "a " + value.Type().TypeName()
	}
}
