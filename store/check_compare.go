package store

import (
	"reflect"
	"time"
)

// maxComparedDepth ends a comparison that has met a cycle.
const maxComparedDepth = 32

// sameValue is reflect.DeepEqual, but for the differences that storing a value and loading it again makes.
// An empty slice or map equals a nil one, and times are compared as instants. Behind a pointer only exported
// fields count, since the others may hold a compiled form, such as a policy's rules.
func sameValue(a, b any) bool { return comparison{}.same(reflect.ValueOf(a), reflect.ValueOf(b)) }

type comparison struct {
	depth        int
	exportedOnly bool
}

func (c comparison) same(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	if a.Type() != b.Type() {
		return false
	}
	c.depth++
	if c.depth > maxComparedDepth {
		return true
	}
	switch a.Kind() {
	case reflect.Pointer:
		c.exportedOnly = true
		return a.Pointer() == b.Pointer() || c.same(a.Elem(), b.Elem())
	case reflect.Interface:
		return c.same(a.Elem(), b.Elem())
	case reflect.Struct:
		return c.sameFields(a, b)
	case reflect.Slice, reflect.Array:
		return c.sameItems(a, b)
	case reflect.Map:
		return c.sameEntries(a, b)
	case reflect.Func:
		return a.IsNil() == b.IsNil()
	default:
		return a.Equal(b)
	}
}

func (c comparison) sameFields(a, b reflect.Value) bool {
	if a.Type() == reflect.TypeFor[time.Time]() && a.CanInterface() {
		return a.Interface().(time.Time).Equal(b.Interface().(time.Time))
	}
	for i := range a.NumField() {
		if c.exportedOnly && !a.Type().Field(i).IsExported() {
			continue
		}
		if !c.same(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func (c comparison) sameItems(a, b reflect.Value) bool {
	if a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		if !c.same(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func (c comparison) sameEntries(a, b reflect.Value) bool {
	if a.Len() != b.Len() {
		return false
	}
	for _, key := range a.MapKeys() {
		if !c.same(a.MapIndex(key), b.MapIndex(key)) {
			return false
		}
	}
	return true
}
