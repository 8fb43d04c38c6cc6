// Package logtext undoes what happens to log lines on their way to a reader:
// the mangling of mail, forums and terminals, and the prefixes of log daemons
// and job launchers.
package logtext

import (
	"bytes"
	"regexp"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Break ends a line without advancing the line number. Clean writes it where
// one line of the file holds several, as with <br> or an escaped newline.
const Break = '\r'

// Clean decodes a run of whole lines to plain UTF-8 text. The result has as
// many newlines as the input, so line numbers stay true. A chunk that needs
// nothing is returned as it is.
func Clean(chunk []byte) []byte {
	for _, step := range []func([]byte) []byte{
		decodeQuotedPrintable, decodeJSONLines, decodeLatin1, decodeEventXML, decodeHTML,
		decodeEscapes, stripTerminalCodes, stripMarkdown, normalizeUnicode, restoreBreaks,
	} {
		chunk = step(chunk)
	}
	return chunk
}

// lazy compiles an expression on first use. An agent on a healthy node needs few of them.
func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func containsAny(chunk []byte, needles ...string) bool {
	for _, needle := range needles {
		if bytes.Contains(chunk, []byte(needle)) {
			return true
		}
	}
	return false
}

// rewriteLines applies rewrite to each line that holds marker, without its newline.
func rewriteLines(chunk []byte, marker string, rewrite func(line []byte) []byte) []byte {
	var out []byte
	rest := chunk
	for {
		at := bytes.Index(rest, []byte(marker))
		if at < 0 {
			break
		}
		start, end := bytes.LastIndexByte(rest[:at], '\n')+1, len(rest)
		if n := bytes.IndexByte(rest[at:], '\n'); n >= 0 {
			end = at + n
		}
		if out == nil {
			out = make([]byte, 0, len(chunk))
		}
		out = append(append(out, rest[:start]...), rewrite(rest[start:end])...)
		rest = rest[end:]
	}
	if out == nil {
		return chunk
	}
	return append(out, rest...)
}

// oneLine turns the newlines of decoded text into breaks that keep the line number.
func oneLine(text []byte) []byte { return bytes.ReplaceAll(text, []byte{'\n'}, []byte{Break}) }

// decodeLatin1 reads each byte that is not UTF-8 as Windows-1252, which includes Latin-1.
func decodeLatin1(chunk []byte) []byte {
	if utf8.Valid(chunk) {
		return chunk
	}
	out := make([]byte, 0, len(chunk)+64)
	for len(chunk) > 0 {
		r, size := utf8.DecodeRune(chunk)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(chunk[0])
		}
		out, chunk = utf8.AppendRune(out, r), chunk[size:]
	}
	return out
}

var (
	escape       = lazy(`\\x(?:09|0a|0d|1b|5c)|\\033|\\[nt]|#0(?:11|12|15|33)`)
	escapeValues = map[string]string{
		`\x09`: "\t", `\t`: "\t", "#011": "\t", `\x1b`: "\x1b", `\033`: "\x1b", "#033": "\x1b", `\x5c`: `\`,
		`\x0a`: "\r", `\x0d`: "\r", `\n`: "\r", "#012": "\r", "#015": "\r",
	}
)

// decodeEscapes undoes the escapes of kmsg, rsyslog and printed string values.
func decodeEscapes(chunk []byte) []byte {
	decode := func(line []byte) []byte {
		return escape().ReplaceAllFunc(line, func(code []byte) []byte { return []byte(escapeValues[string(code)]) })
	}
	return rewriteLines(rewriteLines(chunk, `\`, decode), "#0", decode)
}

var terminalCode = lazy(`(?:\x1b|\^\[)\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[()][A-Z0-9]`)

func stripTerminalCodes(chunk []byte) []byte {
	strip := func(line []byte) []byte { return terminalCode().ReplaceAll(line, nil) }
	return rewriteLines(rewriteLines(chunk, "\x1b", strip), "^[[", strip)
}

var (
	markdownLink     = lazy(`\[([^\[\]]*)\]\((?:https?://|mailto:)[^)\s]*\)`)
	markdownEmphasis = lazy(`\*\*+_|_\*\*+|\*\*+`)
	markdownEscape   = lazy(`\\([_*\[\]()<>#.!|-])`)
)

func stripMarkdown(chunk []byte) []byte {
	chunk = rewriteLines(chunk, "](", func(line []byte) []byte { return markdownLink().ReplaceAll(line, []byte("$1")) })
	chunk = rewriteLines(chunk, "**", func(line []byte) []byte {
		if bytes.Contains(line, []byte("***")) { // a banner, not emphasis
			return line
		}
		return markdownEmphasis().ReplaceAll(line, nil)
	})
	chunk = rewriteLines(chunk, `\`, func(line []byte) []byte { return markdownEscape().ReplaceAll(line, []byte("$1")) })
	return rewriteLines(chunk, "`", func(line []byte) []byte {
		return bytes.ReplaceAll(bytes.ReplaceAll(line, []byte("```"), []byte{Break}), []byte("`"), nil)
	})
}

// normalizeUnicode undoes the typography that editors and web pages apply.
func normalizeUnicode(chunk []byte) []byte {
	for _, lead := range []string{"\xc2", "\xe2", "\xef", "\xe3"} {
		chunk = rewriteLines(chunk, lead, func(line []byte) []byte {
			// Â before a no-break space is UTF-8 that was read as Latin-1.
			return bytes.Map(plainRune, bytes.ReplaceAll(line, []byte("Â\u00a0"), []byte(" ")))
		})
	}
	return chunk
}

func plainRune(r rune) rune {
	switch {
	case r == '\u00a0', r >= '\u2000' && r <= '\u200a', r == '\u202f', r == '\u3000':
		return ' '
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”':
		return '"'
	case r >= '\u2010' && r <= '\u2014', r == '−':
		return '-'
	case r == '\u0085', r == '\u2028', r == '\u2029':
		return Break
	case r == '\ufeff', r == '\u00ad', r >= '\u200b' && r <= '\u200f', r == '\u2060':
		return -1
	}
	return r
}
