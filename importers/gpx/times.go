package gpx

import "bytes"

const secondsPerDay = 24 * 60 * 60

// timeParser reads any spelling of a time that names one instant. It remembers
// the last one, since the next mostly differs only in its seconds.
type timeParser struct {
	written []byte // up to the colon before the seconds
	minute  minute
	tail    []byte // what followed the whole seconds
	start   int64  // the unix second at which that minute starts; 0 if unknown
	plain   []byte // room for a time that has to be converted to ASCII
}

// minute is a time as far as its minute, before AM or PM and the zone apply.
type minute struct{ midnight, hour, minute int64 }

// parse gives the unix second. A time without a zone is in UTC.
func (p *timeParser) parse(text []byte) (second int64, ok bool) {
	if second, ok = p.recall(text); ok {
		return second, true
	}
	if len(text) > maxValueBytes {
		return 0, false
	}
	if second, ok = p.parseASCII(text); ok {
		return second, true
	}
	p.plain = appendASCII(p.plain[:0], text)
	return p.parseASCII(bytes.TrimSpace(p.plain))
}

func (p *timeParser) parseASCII(text []byte) (second int64, ok bool) {
	c := cursor{text: text}
	if len(p.written) > 0 && bytes.HasPrefix(text, p.written) {
		c.pos = len(p.written)
		return p.inMinute(&c)
	}
	midnight, dated := c.date()
	if !dated {
		return parseUndated(text)
	}
	at, start := minute{midnight: midnight}, c.pos
	clock, digits := c.number()
	switch {
	case digits == len("HHMMSS"):
		at.hour, at.minute, c.pos = clock/10000, clock/100%100, start+len("HHMM")
		return c.instant(at, true)
	case digits == len("HHMM"):
		at.hour, at.minute = clock/100, clock%100
		return c.instant(at, false)
	case digits == 0 || digits > 2 || !c.take(':'):
		return 0, false
	}
	at.hour, at.minute = clock, c.sexagesimal()
	if !c.take(':') {
		return c.instant(at, false)
	}
	p.written, p.minute, p.start = append(p.written[:0], text[:c.pos]...), at, 0
	return p.inMinute(&c)
}

// inMinute reads the seconds and the rest of a time in the remembered minute.
func (p *timeParser) inMinute(c *cursor) (unix int64, ok bool) {
	rest := c.text[c.pos:]
	if unix, ok = c.instant(p.minute, true); ok && len(rest) >= 2 && rest[0] < '6' && isDigit(rest[1]) && p.minute.hour < 24 {
		p.tail, p.start = append(p.tail[:0], rest[2:]...), unix-twoDigits(rest)
	}
	return unix, ok
}

// recall gives a time that differs from the last one in its seconds alone.
func (p *timeParser) recall(text []byte) (unix int64, ok bool) {
	at := len(p.written)
	if p.start == 0 || len(text) != at+2+len(p.tail) || text[at]-'0' >= 6 || !isDigit(text[at+1]) {
		return 0, false
	}
	for i, c := range p.tail {
		if text[at+2+i] != c {
			return 0, false
		}
	}
	return p.start + twoDigits(text[at:]), string(text[:at]) == string(p.written)
}

func twoDigits(text []byte) int64 { return int64(text[0]-'0')*10 + int64(text[1]-'0') }

// parseUndated reads the spellings that do not start with a whole date.
func parseUndated(text []byte) (second int64, ok bool) {
	c := cursor{text: text}
	count, digits := c.number()
	c.fraction()
	switch {
	case c.done() && digits == 10:
		return count, true
	case c.done() && digits == 13:
		return count / 1000, true
	}
	// C and Java put the year last: Thu Dec 10 16:06:18 UTC 2026.
	words := bytes.Fields(text)
	if last := len(words) - 1; last >= 4 && bytes.Contains(words[3], []byte(":")) && len(words[last]) == 4 && isDigit(words[last][0]) {
		reordered := append([][]byte{words[1], words[2], words[last]}, words[3:last]...)
		return new(timeParser).parseASCII(bytes.Join(reordered, []byte(" ")))
	}
	return 0, false
}

// instant reads what follows the minute. A leap second counts as the one before.
func (c *cursor) instant(at minute, hasSeconds bool) (unix int64, ok bool) {
	second, whole := int64(0), true
	if hasSeconds {
		second, whole = c.sexagesimal(), c.fraction()
	}
	c.skipSpace()
	if len(c.text)-c.pos >= len("AM") {
		at.hour = c.halfDay(at.hour)
	}
	offset, ok := c.zone()
	clock := at.hour*3600 + at.minute*60 + min(second, 59)
	unix = at.midnight + clock - offset
	if !ok || at.minute >= 60 || at.hour >= 24 && (clock != secondsPerDay || !whole) ||
		second >= 60 && (second > 60 || (unix+1)%secondsPerDay != 0) {
		return 0, false
	}
	return unix, true
}

// impossible is too large for an hour, a minute or a second.
const impossible = 99

func (c *cursor) sexagesimal() int64 {
	value, digits := c.number()
	if digits == 2 || digits == 1 && !c.done() { // one digit at the very end may be the first of two
		return value
	}
	return impossible
}

// halfDay applies AM or PM, also written as a.m. or p. m., if one follows.
func (c *cursor) halfDay(hour int64) int64 {
	start := c.pos
	afternoon := c.takeWord("P")
	if !afternoon && !c.takeWord("A") {
		return hour
	}
	c.take('.')
	c.skipSpace()
	if !c.takeWord("M") {
		c.pos = start
		return hour
	}
	c.take('.')
	c.skipSpace()
	switch {
	case hour < 1 || hour > 12:
		return impossible
	case afternoon:
		return hour%12 + 12
	}
	return hour % 12
}

// zone reads the rest as an offset from UTC in seconds. Abbreviations such as
// CST and IST mean several offsets, so only those of UTC itself are taken.
func (c *cursor) zone() (offset int64, ok bool) {
	if c.done() {
		return 0, true
	}
	if c.take('Z') || c.take('z') {
		return 0, c.done() || c.remark()
	}
	named := c.takeWord("UTC") || c.takeWord("GMT") || c.takeWord("UT")
	sign := int64(1)
	if !c.take('+') {
		if sign = -1; !c.take('-') {
			return 0, named && c.remark()
		}
	}
	hours, digits := c.number()
	var minutes int64
	switch ok = digits == 1 || digits == 2; {
	case digits == 4:
		hours, minutes, ok = hours/100, hours%100, true
	case ok && c.take(':'):
		minutes, digits = c.number()
		ok = digits == 2
		c.takeWord(":00")
	}
	offset = hours*3600 + minutes*60
	return sign * offset, ok && minutes < 60 && offset <= 14*3600 && c.remark()
}

// remark allows a zone's name in brackets after its offset, and nothing else.
func (c *cursor) remark() bool {
	c.skipSpace()
	if c.done() {
		return true
	}
	last := c.text[len(c.text)-1]
	return c.take('[') && last == ']' || c.take('(') && last == ')'
}

// cursor walks through the text of a time.
type cursor struct {
	text []byte
	pos  int
}

func (c *cursor) done() bool { return c.pos >= len(c.text) }

func (c *cursor) skipSpace() { c.pos = skipSpace(c.text, c.pos) }

func (c *cursor) take(b byte) bool {
	if c.pos < len(c.text) && c.text[c.pos] == b {
		c.pos++
		return true
	}
	return false
}

func (c *cursor) takeWord(word string) bool {
	if c.done() || c.text[c.pos]|0x20 != word[0]|0x20 || !hasPrefix(c.text[c.pos:], word) {
		return false
	}
	c.pos += len(word)
	return true
}

func (c *cursor) number() (value int64, digits int) {
	start := c.pos
	value, c.pos = readDigits(c.text, start, 0)
	return value, c.pos - start
}

// fraction passes any fraction of a second, and reports whether it is zero.
func (c *cursor) fraction() (zero bool) {
	if !c.take('.') && !c.take(',') {
		return true
	}
	value, _ := c.number()
	return value == 0
}
