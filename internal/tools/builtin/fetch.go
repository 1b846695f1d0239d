package builtin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/dustin/go-humanize"
	"golang.org/x/net/html/charset"
	"golang.org/x/net/idna"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxPageBytes = 5 << 20
	maxPageChars = 30_000
	maxRedirects = 10
	// fetchTime bounds one request, and so none of the time that the user takes to answer.
	fetchTime = 30 * time.Second
)

type fetchArgs struct {
	URL string `json:"url" alias:"uri" jsonschema_description:"An http or https address."`
}

func fetch() tools.Tool {
	return tools.Define("WebFetch", tools.Remote, contract.CardFetch, "Fetch a web page as Markdown. The user approves each host.", prepareFetch)
}

func prepareFetch(_ context.Context, call tools.Call, args fetchArgs) (tools.Action, error) {
	given := strings.TrimSpace(args.URL)
	action := tools.Action{Subject: given}
	if !strings.Contains(given, "://") {
		given = "https://" + given
	}
	address, err := url.Parse(given)
	if err == nil {
		action.Host, err = hostOf(address)
	}
	if err != nil {
		return action, tools.CodeInvalid.Errorf("url cannot be fetched: %.300v", err)
	}
	action.Reason = fmt.Sprintf("This would fetch %.500s from %s.", address, action.Host)
	action.Run = func(ctx context.Context) (tools.Result, error) {
		page, err := follow(ctx, call, address, action.Host)
		if err != nil {
			return tools.Result{}, err
		}
		result, err := page.result(ctx, call.Scope)
		if page.address != address {
			result.Note = tools.Paragraphs("Redirected to "+page.address.String(), result.Note)
		}
		return result, err
	}
	return action, nil
}

// hostOf returns the one spelling of an address's host: in ASCII, so that no name passes for
// another, and with its port unless that is the scheme's own.
func hostOf(address *url.URL) (string, error) {
	usualPort, known := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	if !known || address.Hostname() == "" {
		return "", errors.New("it must start with http:// or https:// and a host")
	}
	host, err := idna.ToASCII(strings.ToLower(address.Hostname()))
	if port := cmp.Or(address.Port(), usualPort); port != usualPort {
		host = net.JoinHostPort(host, port)
	}
	return host, err
}

// A page is a server's answer.
type page struct {
	address     *url.URL
	status      int
	contentType string
	body        []byte
	// next is where it redirects to, or nil.
	next *url.URL
}

// follow gets a page through its redirects. One to a host that this call has not been allowed asks again.
func follow(ctx context.Context, call tools.Call, address *url.URL, host string) (page, error) {
	allowed := []string{host}
	for range maxRedirects + 1 {
		p, err := get(ctx, address)
		if ctx.Err() != nil {
			return p, context.Cause(ctx)
		} else if err != nil {
			return p, tools.CodeFailed.Errorf("cannot fetch the page: %.500v", err)
		} else if p.next == nil {
			return p, nil
		}
		from := host
		if host, err = hostOf(p.next); err != nil {
			return p, tools.CodeFailed.Errorf("the page redirects to %.300s, which cannot be fetched: %v", p.next, err)
		}
		if !slices.Contains(allowed, host) {
			reason := fmt.Sprintf("%s redirects to another host. This would fetch %.500s from %s.", from, p.next, host)
			if err := call.Approve(ctx, tools.Access{Host: host, Reason: reason}); err != nil {
				return p, fmt.Errorf("the page redirects to %.300s: %w", p.next, err)
			}
			allowed = append(allowed, host)
		}
		address = p.next
	}
	return page{}, tools.CodeFailed.Errorf("the page redirects more than %d times", maxRedirects)
}

// get makes one request, with no cookies. The body may have one byte more than maxPageBytes.
func get(ctx context.Context, address *url.URL) (page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return page{}, err
	}
	request.Close = true
	request.Header.Set("User-Agent", "Berth")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	client := http.Client{Timeout: fetchTime, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return page{}, err
	}
	defer response.Body.Close()
	p := page{address: address, status: response.StatusCode, contentType: response.Header.Get("Content-Type")}
	if next, err := response.Location(); err == nil && p.status/100 == 3 {
		p.next = next
		return p, nil
	}
	p.body, err = io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	return p, err
}

func (p page) result(ctx context.Context, scope files.Scope) (tools.Result, error) {
	result := tools.Result{Summary: humanize.Bytes(uint64(len(p.body)))}
	if p.status/100 != 2 {
		result.Summary, result.Failed = fmt.Sprint("HTTP ", p.status), true
		result.Note = fmt.Sprintf("The server answered %d %s.", p.status, http.StatusText(p.status))
	}
	if len(p.body) > maxPageBytes {
		return result, tools.CodeFailed.Errorf("the page is over %d MiB: download it with a command", maxPageBytes>>20)
	}
	if mediaType := imageType(p.body); mediaType != "" {
		result.Text, result.Images = "An image ("+mediaType+").", []tools.Image{{Name: path.Base(p.address.Path), Data: p.body}}
		return result, nil
	}
	text, err := p.text(ctx)
	if err != nil {
		return result, err
	}
	var cut bool
	if result.Text, cut = files.Head(text, maxPageChars); cut {
		rest := "The page goes on."
		saved, err := scope.Resolve(filepath.Join(scope.Scratch, "pages", strings.ToLower(rand.Text()[:10])+".md"))
		if err == nil && saved.Root == files.Scratch && saved.Create([]byte(text)) == nil {
			rest = fmt.Sprintf("The page goes on from line %d of %s, which Read and Grep can open.", strings.Count(result.Text, "\n")+1, saved)
		}
		result.Note = tools.Paragraphs(result.Note, rest)
	} else if strings.TrimSpace(text) == "" {
		result.Note = cmp.Or(result.Note, "The page has no text. It may need scripts, which are not run.")
	}
	return result, nil
}

// text returns the body decoded, and as Markdown if it is HTML.
func (p page) text(ctx context.Context) (string, error) {
	contentType := cmp.Or(p.contentType, http.DetectContentType(p.body))
	mediaType, params, _ := mime.ParseMediaType(contentType) // a malformed one is plain text
	isHTML := mediaType == "text/html" || mediaType == "application/xhtml+xml"
	// The library guesses from the first kilobyte alone, and takes one of ASCII for Windows-1252.
	if params["charset"] == "" && bytes.Equal(bytes.ToValidUTF8(p.body, nil), p.body) {
		contentType = "text/plain; charset=utf-8"
	}
	encoding, _, _ := charset.DetermineEncoding(p.body, contentType)
	text, err := encoding.NewDecoder().String(string(p.body))
	if err != nil || files.Binary(text) || mediaType == "application/pdf" {
		return "", tools.CodeBinary.Errorf("the page is not text, but %.100s: download it with a command", mediaType)
	}
	if text = strings.TrimPrefix(text, "\ufeff"); !isHTML {
		return text, nil
	}
	markdown := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
	return markdown.ConvertString(text, converter.WithContext(ctx), converter.WithDomain(p.address.String()))
}
