package api

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"mime/multipart"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
)

func (a *API) routeFiles() {
	route(a, op{
		route:    "POST /files",
		id:       "upload-file",
		tag:      reviewsTag,
		summary:  "Upload a file for evidence",
		statuses: creates,
		detail: "The body is the file, or a form with one file. Up to 16 MiB. " +
			"The same bytes again are the same file (200).",
		accepts: []string{"application/octet-stream", "multipart/form-data"},
	}, a.uploadFile)
	route(a, op{
		route:    "GET /files/{id}",
		id:       "download-file",
		tag:      reviewsTag,
		unpaged:  true,
		summary:  "Download a file",
		produces: []string{"application/octet-stream"},
	}, a.downloadFile)
}

type uploadQuery struct {
	Name string `query:"name" doc:"Shown to reviewers."`
}

func (a *API) uploadFile(c *call, query uploadQuery, body rawBody) (review.File, error) {
	name, content, err := unwrapForm(c.request.Header.Get("Content-Type"), body)
	if err != nil {
		return review.File{}, err
	}
	file, created, err := a.q.Reviews.StoreFile(c.ctx, c.actor, cmp.Or(query.Name, name), content)
	c.createdIf(created)
	return file, err
}

// unwrapForm takes the file out of what curl -F sends, and leaves any other body as it is.
func unwrapForm(contentType string, body []byte) (name string, content []byte, err error) {
	mediaType, params, _ := mime.ParseMediaType(contentType)
	if mediaType != "multipart/form-data" {
		return "", body, nil
	}
	errNoFile := problem.New(problem.Malformed, "malformed", "the form holds no whole file")
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if err != nil {
			return "", nil, errNoFile
		}
		if part.FileName() == "" {
			continue
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return "", nil, errNoFile
		}
		return part.FileName(), content, nil
	}
}

func (a *API) downloadFile(c *call, p ByID, _ none) (download, error) {
	file, content, err := a.q.Reviews.ReadFile(c.ctx, c.actor, p.ID)
	if err != nil {
		return download{}, err
	}
	return download{mediaType: "application/octet-stream", filename: cmp.Or(file.Name, file.ID), content: content}, nil
}
