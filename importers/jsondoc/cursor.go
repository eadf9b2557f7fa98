package jsondoc

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth limits nesting within one value. A tracking document needs three levels.
const MaxDepth = 64

var (
	errShort  = errors.New("the text ends inside a value")
	errSyntax = errors.New("the text is not JSON")
	errDeep   = errors.New("the value is nested too deeply")
	errWide   = errors.New("the object has too many members")
	errLarge  = errors.New("the value is too large")
)

var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// cursor steps through JSON text in memory. It reads names and numbers, which
// are nearly all of an export, and has jsontext check every other value.
type cursor struct {
	text []byte
	at   int

	rest    bytes.Buffer
	decoder jsontext.Decoder
}

func isSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\r' || b == '\t') }

// peek moves to the next token and gives its first byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; !isSpace(b) {
			return b
		}
	}
	return 0
}

// take moves past the next token if that is mark.
func (c *cursor) take(mark byte) bool {
	if c.peek() != mark {
		return false
	}
	c.at++
	return true
}

// unexpected says why the token that was wanted is not there.
func (c *cursor) unexpected() error {
	if c.at >= len(c.text) {
		return errShort
	}
	return errSyntax
}

// value checks any value and gives its text.
func (c *cursor) value() ([]byte, error) {
	c.peek()
	start := c.at
	c.rest = *bytes.NewBuffer(c.text[start:])
	c.decoder.Reset(&c.rest, lenient...)
	for {
		_, err := c.decoder.ReadToken()
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
			return nil, errShort
		case err != nil:
			return nil, errSyntax
		case c.decoder.StackDepth() > MaxDepth:
			return nil, errDeep
		case c.decoder.StackDepth() == 0:
			c.at += int(c.decoder.InputOffset())
			return c.text[start:c.at:c.at], nil
		}
	}
}

// member moves to the value of an object's next member and gives its name, or
// moves past the object's end. The opening brace has been taken.
func (c *cursor) member(first bool) (name []byte, found bool, err error) {
	if c.take('}') {
		return nil, false, nil
	}
	if !first && !c.take(',') || c.peek() != '"' {
		return nil, false, c.unexpected()
	}
	text, end := c.text, c.at+1
	for end < len(text) && text[end] != '"' && text[end] != '\\' && text[end] >= ' ' {
		end++
	}
	if end < len(text) && text[end] == '"' {
		name, c.at = text[c.at+1:end], end+1
	} else {
		if name, err = c.value(); err != nil {
			return nil, false, err
		}
		name = unquote(name)
	}
	if !c.take(':') {
		return nil, false, c.unexpected()
	}
	return name, true, nil
}

const spaces = " \t\r\n"

// unquote gives nothing for a value that is no string, and U+FFFD for invalid Unicode.
func unquote(value []byte) []byte {
	text, _ := jsontext.AppendUnquote(nil, value)
	return text
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// number reads a number that a float64 can hold. On failure it may have moved.
func (c *cursor) number() (float64, bool) {
	sign := 1.0
	if c.peek() == '-' {
		sign = -1
	}
	text, start := c.text, c.at
	first := start
	if sign < 0 {
		first++
	}
	whole, end := digits(text, first, 0)
	if end == first || text[first] == '0' && end > first+1 {
		return 0, false
	}
	decimals := 0
	if end < len(text) && text[end] == '.' {
		point := end + 1
		if whole, end = digits(text, point, whole); end == point {
			return 0, false
		}
		decimals = end - point
	}
	exact := end-first <= len(powersOfTen) && whole <= 1<<53
	if end < len(text) && text[end]|0x20 == 'e' {
		if end++; end < len(text) && (text[end] == '+' || text[end] == '-') {
			end++
		}
		_, end = digits(text, end, 0)
		exact = false
	}
	c.at = end
	if exact { // both operands are, so the quotient is rounded just once
		return sign * float64(int64(whole)) / powersOfTen[decimals], true
	}
	n, err := strconv.ParseFloat(string(text[start:end]), 64)
	return n, err == nil
}

// digits adds the digits from text[at] on to n, and says where they end.
func digits(text []byte, at int, n uint64) (uint64, int) {
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		n = n*10 + uint64(text[at]-'0')
	}
	return n, at
}

// atEnd reports whether only spaces are left.
func (c *cursor) atEnd() bool { return c.peek() == 0 && c.at == len(c.text) }
