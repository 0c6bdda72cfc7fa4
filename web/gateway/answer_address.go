package gateway

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// locationHeaders tell a client where to find what it has made or started.
var locationHeaders = []string{"Location", "Operation-Location", "Azure-Asyncoperation"}

// linkEntry captures the address and the parameters of one entry in a Link header.
var linkEntry = regexp.MustCompile(`<([^<>]*)>([^<]*)`)

// rewriteAddresses makes the addresses in an answer's header lead through the gateway, and removes those that cannot.
// A client sends its Sluice token to any address that it follows.
func (l *link) rewriteAddresses(answer *http.Response) {
	header, asked := answer.Header, answer.Request.URL
	// With any other status, a client or a proxy may take Location for a redirect.
	if answer.StatusCode != http.StatusCreated && answer.StatusCode != http.StatusAccepted {
		header.Del("Location")
	}
	for _, name := range locationHeaders {
		address, ok := l.throughGateway(asked, header.Get(name))
		header.Del(name)
		if ok {
			header.Set(name, address)
		}
	}
	var links []string
	for _, entry := range linkEntry.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		if address, ok := l.throughGateway(asked, entry[1]); ok {
			links = append(links, "<"+address+">"+strings.TrimRight(entry[2], ", \t"))
		}
	}
	header.Del("Link")
	if len(links) > 0 {
		header.Set("Link", strings.Join(links, ", "))
	}
}

// throughGateway gives the gateway's address for one that is under the upstream's URL.
// A relative reference starts from the address that was asked for.
func (l *link) throughGateway(asked *url.URL, reference string) (address string, ok bool) {
	if reference == "" {
		return "", false
	}
	target, err := asked.Parse(reference)
	if err != nil {
		return "", false
	}
	base, _ := url.Parse(l.URL) // It was checked when the file was read.
	path, under := strings.CutPrefix(target.EscapedPath(), base.EscapedPath()+"/")
	if !under || !sameHost(target, base) {
		return "", false
	}
	// A client could resolve an encoded .. to an address outside this upstream.
	if _, err := decodePath("/" + path); err != nil {
		return "", false
	}
	address = l.address + "/" + path
	if target.RawQuery != "" {
		address += "?" + target.RawQuery
	}
	return address, true
}

// sameHost ignores the scheme and its usual port, since a vendor behind a proxy often names itself with http.
func sameHost(a, b *url.URL) bool {
	host := func(address *url.URL) string {
		usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
		return strings.TrimSuffix(address.Host, usualPort)
	}
	return strings.EqualFold(host(a), host(b))
}
