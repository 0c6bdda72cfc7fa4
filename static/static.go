// Package static embeds the console's styles, scripts and icon. There is no build step:
// the style sheets are joined in the order of their names, and the scripts are ES modules.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"sync"
)

//go:embed css js icon.svg
var embedded embed.FS

// StyleSheet is the name of the joined style sheets.
const StyleSheet = "sluice.css"

// Files maps each asset's name to its content.
var Files = sync.OnceValue(func() map[string][]byte {
	files := map[string][]byte{}
	eachFile(func(name string, content []byte) {
		if path.Ext(name) == ".css" {
			name = StyleSheet
		}
		files[name] = append(files[name], content...)
	})
	return files
})

// Version changes whenever any asset does, so browsers can cache them for good.
var Version = sync.OnceValue(func() string {
	hash := sha256.New()
	eachFile(func(_ string, content []byte) { hash.Write(content) })
	return fmt.Sprintf("%x", hash.Sum(nil)[:5])
})

// URL is where an asset is served.
func URL(name string) string { return "/static/" + Version() + "/" + name }

func eachFile(visit func(name string, content []byte)) {
	_ = fs.WalkDir(embedded, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		if content, err := embedded.ReadFile(name); err == nil {
			visit(name, content)
		}
		return nil
	})
}
