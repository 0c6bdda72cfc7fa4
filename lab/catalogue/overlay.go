package catalogue

import (
	"slices"

	"github.com/goccy/go-yaml"
)

// overlay joins two YAML trees. Mappings merge by key, top's list items follow base's, and otherwise top wins.
// A list item of top also removes base's item of the same name.
func overlay(top, base any) any {
	switch top := top.(type) {
	case nil:
		return base
	case []any:
		items, _ := base.([]any)
		items = slices.DeleteFunc(items, func(item any) bool {
			name := nameOf(item)
			return name != "" && slices.ContainsFunc(top, func(own any) bool { return nameOf(own) == name })
		})
		return slices.Concat(items, top)
	case yaml.MapSlice:
		members, _ := base.(yaml.MapSlice)
		for _, member := range members {
			if i := slices.IndexFunc(top, func(own yaml.MapItem) bool { return own.Key == member.Key }); i >= 0 {
				top[i].Value = overlay(top[i].Value, member.Value)
			} else {
				top = append(top, member)
			}
		}
		return top
	default:
		return top
	}
}

// nameOf is empty for a list item that has no name.
func nameOf(item any) string {
	members, _ := item.(yaml.MapSlice)
	for _, member := range members {
		if member.Key == "name" {
			name, _ := member.Value.(string)
			return name
		}
	}
	return ""
}

// rewrite changes the value of a key wherever it stands in a tree.
func rewrite(tree any, key string, change func(any) any) any {
	items, _ := tree.([]any)
	for _, item := range items {
		rewrite(item, key, change)
	}
	members, _ := tree.(yaml.MapSlice)
	for i, member := range members {
		if member.Key == key {
			members[i].Value = change(member.Value)
		} else {
			rewrite(member.Value, key, change)
		}
	}
	return tree
}
