package web

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"mime"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/sluice-console/sluice/static"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeStatic() {
	s.echo.GET("/static/:version/*", serveAsset)
	s.echo.GET("/files/:id", s.visiting(s.signedIn(s.serveUpload)))
}

var assetTypes = map[string]string{
	".css": "text/css; charset=utf-8",
	".js":  "text/javascript; charset=utf-8",
	".svg": "image/svg+xml",
}

var compressedAssets = sync.OnceValue(func() map[string][]byte {
	compressed := map[string][]byte{}
	for name, content := range static.Files() {
		var out bytes.Buffer
		compressor := gzip.NewWriter(&out)
		_, _ = compressor.Write(content) // to memory
		_ = compressor.Close()
		compressed[name] = out.Bytes()
	}
	return compressed
})

func serveAsset(c echo.Context) error {
	name := c.Param("*")
	header := c.Response().Header()
	content, found := static.Files()[name]
	if !found {
		return echo.ErrNotFound
	}
	if c.Param("version") == static.Version() {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if acceptsGzip(c) {
		header.Set("Content-Encoding", "gzip")
		content = compressedAssets()[name]
	}
	return c.Blob(http.StatusOK, assetTypes[path.Ext(name)], content)
}

// serveUpload plays media in place and offers anything else as a download. The sandbox
// keeps even an SVG that is opened by itself from running script or loading anything.
func (s *Server) serveUpload(v *visit) error {
	file, content, err := s.q.Reviews.ReadFile(v.ctx, v.actor, v.param("id"))
	if err != nil {
		return err
	}
	header := v.Response().Header()
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	header.Set("Cache-Control", "private, max-age=3600")
	header.Set("Content-Type", file.MediaType)
	if views.PlayerOf(file) == "" {
		v.attach(cmp.Or(file.Name, file.ID), "application/octet-stream")
	}
	http.ServeContent(v.Response(), v.Request(), "", time.Time{}, bytes.NewReader(content))
	return nil
}

// attach makes the response a file to save.
func (v *visit) attach(filename, mediaType string) {
	v.Response().Header().Set("Content-Type", mediaType)
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": filename})
	v.Response().Header().Set("Content-Disposition", disposition)
}
