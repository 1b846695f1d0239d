package attachments

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"sync"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging registers the other formats that models take
)

const (
	// maxEdge is the longest side in pixels that every vendor takes, however many images a request has.
	maxEdge = 2000
	// maxImageBytes is under the least of the vendors' limits, which is 5 MB in base64, and lets
	// several images share a request.
	maxImageBytes = 2 << 20
	// maxPixels bounds the memory that decoding takes.
	maxPixels = 110_000_000
	// keptScaled is how many scaled images are remembered.
	keptScaled = 16
)

// An Image is a picture as a model is to get it.
type Image struct {
	MimeType string
	Data     []byte
	// From and To are the sizes in pixels before and after. They are zero if the picture is as it was.
	From, To image.Point
}

// scaledImages remembers what was scaled, because every turn sends a conversation's images again.
// Its lock also keeps large images from being decoded at once.
type scaledImages struct {
	sync.Mutex
	byRef map[string]Image
}

// Image returns a stored picture, scaled down if it is too large for models. The stored one stays as it is.
func (s *Store) Image(ref string) (Image, error) {
	file, err := s.Read(ref)
	if err != nil {
		return Image{}, err
	}
	size, _, unreadable := image.DecodeConfig(bytes.NewReader(file.Data))
	switch {
	case len(file.Data) <= maxImageBytes && max(size.Width, size.Height) <= maxEdge:
		return Image{MimeType: file.MimeType, Data: file.Data}, nil // even if unreadable: the server may know better
	case unreadable != nil:
		return Image{}, errUnreadable
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return Image{}, fmt.Errorf("at %d×%d pixels it is too large to scale down", size.Width, size.Height)
	}
	s.scaled.Lock()
	defer s.scaled.Unlock()
	if known, ok := s.scaled.byRef[ref]; ok {
		return known, nil
	}
	small, err := scale(file.Data, file.MimeType != "image/jpeg")
	if err != nil {
		return Image{}, err
	}
	if s.scaled.byRef == nil || len(s.scaled.byRef) >= keptScaled {
		s.scaled.byRef = map[string]Image{}
	}
	s.scaled.byRef[ref] = small
	return small, nil
}

var errUnreadable = errors.New("it is too large to send, and cannot be read in order to scale it down")

// scale fits a picture within the limits. A lossless one, such as a screenshot, stays so if it can.
func scale(data []byte, lossless bool) (Image, error) {
	whole, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return Image{}, errUnreadable
	}
	for edge := maxEdge; ; edge = edge * 3 / 4 {
		small := imaging.Fit(whole, edge, edge, imaging.CatmullRom)
		result, out := Image{MimeType: "image/png", From: whole.Bounds().Size(), To: small.Bounds().Size()}, new(bytes.Buffer)
		if lossless {
			err = imaging.Encode(out, small, imaging.PNG)
		}
		if !lossless || out.Len() > maxImageBytes {
			out.Reset()
			onWhite := imaging.Overlay(imaging.New(result.To.X, result.To.Y, color.White), small, image.Point{}, 1)
			result.MimeType, lossless = "image/jpeg", false
			err = cmp.Or(err, imaging.Encode(out, onWhite, imaging.JPEG, imaging.JPEGQuality(85)))
		}
		if result.Data = out.Bytes(); err != nil || out.Len() <= maxImageBytes {
			return result, err
		}
	}
}
