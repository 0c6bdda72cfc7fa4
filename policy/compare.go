package policy

import (
	"fmt"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// strictComparisons replaces CEL's ==, != and in. To CEL, "true" == true is simply false, so an agent could pass
// a rule with a value of another type, which a vendor may well read as the same. Here that comparison is an
// error, and a person decides. Null compares with anything, and so does one kind of number with another.
func strictComparisons(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, isCall := step.(interpreter.InterpretableCall)
	if !isCall {
		return step, nil
	}
	var compare func(left, right ref.Val) ref.Val
	overload := call.OverloadID() // CEL works out the cost of a step from this.
	switch call.Function() {
	case operators.Equals:
		compare = strictEqual
	case operators.NotEquals:
		compare = strictNotEqual
	case operators.In:
		compare = isInArgument
		if literal, isLiteral := call.Args()[1].(interpreter.InterpretableConst); isLiteral {
			compare = isInLiteral(literal.Value())
			overload = "in_written_list" // Under CEL's own name, its optimizer would replace this step again.
		}
	default:
		return step, nil
	}
	run := func(values ...ref.Val) ref.Val { return compare(values[0], values[1]) }
	return interpreter.NewCall(call.ID(), call.Function(), overload, call.Args(), run), nil
}

func strictEqual(left, right ref.Val) ref.Val {
	if err := requireComparable(left, right); err != nil {
		return types.WrapErr(err)
	}
	return types.Equal(left, right)
}

func strictNotEqual(left, right ref.Val) ref.Val {
	equal := strictEqual(left, right)
	if types.IsError(equal) {
		return equal
	}
	return types.Bool(equal != types.True)
}

// isInArgument looks for a value among items that the agent may have sent. One of another type could be the
// value in disguise, so the answer is an error unless the value is found.
func isInArgument(value, container ref.Val) ref.Val {
	return search(value, container, func(_, otherType int) bool { return otherType > 0 })
}

// isInLiteral returns the function that searches a list which is written in the policy. Its author may have mixed
// types on purpose, as in [true, "true"], so the answer is an error only if no item has the value's type.
func isInLiteral(container ref.Val) func(value, _ ref.Val) ref.Val {
	// Strings and numbers go into a set, so that a long list costs no more than a short one.
	// One item of each of those types stays in the list, for the check of the value's type.
	type scalar struct{ typeName, text string }
	scalars := map[scalar]bool{}
	if list, isList := container.(traits.Lister); isList {
		var kept []ref.Val
		hasType := map[string]bool{}
		for _, item := range itemsOf(list) {
			text, isScalar := scalarText(item)
			if isScalar {
				scalars[scalar{typeName(item), text}] = true
			}
			if !isScalar || !hasType[typeName(item)] {
				kept = append(kept, item)
			}
			hasType[typeName(item)] = true
		}
		container = types.NewRefValList(types.DefaultTypeAdapter, kept)
	}
	return func(value, _ ref.Val) ref.Val {
		if text, isScalar := scalarText(value); isScalar && scalars[scalar{typeName(value), text}] {
			return types.True
		}
		return search(value, container, func(sameType, otherType int) bool { return otherType > 0 && sameType == 0 })
	}
}

// search looks for a value among a list's items or a map's keys. If it is not there, fails says whether that is
// an error, from how many items had the value's type and how many had another.
func search(value, container ref.Val, fails func(sameType, otherType int) bool) ref.Val {
	items, isIterable := container.(traits.Iterable)
	if !isIterable {
		return types.NewErr("in needs a list or an object, and got %s", typeName(container))
	}
	var sameType, otherType int
	var mismatch error
	for next := items.Iterator(); next.HasNext() == types.True; {
		item := next.Next()
		if types.Equal(value, item) == types.True {
			return types.True
		}
		if err := requireComparable(value, item); err != nil {
			mismatch = err
			otherType++
		} else if item != types.NullValue {
			sameType++
		}
	}
	if fails(sameType, otherType) {
		return types.WrapErr(mismatch)
	}
	return types.False
}

// requireComparable refuses two values of different types, and two lists or objects that hold such a pair.
func requireComparable(left, right ref.Val) error {
	left = unwrapOptional(left)
	right = unwrapOptional(right)
	if left == types.NullValue || right == types.NullValue {
		return nil
	}
	if typeName(left) != typeName(right) {
		return fmt.Errorf("cannot compare %s with %s", typeName(left), typeName(right))
	}
	switch left := left.(type) {
	case traits.Lister:
		return requireComparableItems(left, right.(traits.Lister))
	case traits.Mapper:
		return requireComparableMembers(left, right.(traits.Mapper))
	default:
		return nil
	}
}

func requireComparableItems(left, right traits.Lister) error {
	for i := range min(left.Size().(types.Int), right.Size().(types.Int)) {
		if err := requireComparable(left.Get(i), right.Get(i)); err != nil {
			return err
		}
	}
	return nil
}

func requireComparableMembers(left, right traits.Mapper) error {
	for next := left.Iterator(); next.HasNext() == types.True; {
		key := next.Next()
		other, shared := right.Find(key)
		if !shared {
			continue
		}
		if err := requireComparable(left.Get(key), other); err != nil {
			return err
		}
	}
	return nil
}
