package logtext

import (
	"bytes"
	"encoding/hex"
)

// Only the codes that a mailer must produce are decoded. Pasted mail is often
// half decoded already, and "status=12" has to survive that.
var (
	quotedCode = lazy(`=(?:3D|09|1B|0D|0A)|=A0|=[CD][0-9A-F]=[89AB][0-9A-F]|=E[0-9A-F](?:=[89AB][0-9A-F]){2}`)
	// A space is encoded only at the end of a line, in which any other = would have been too.
	quotedSpace   = lazy(`^((?:[^=]|=3D|=09|=[89A-F][0-9A-F])*?)(?:=20)+$`)
	leadingQuotes = lazy(`^(?:> ?)+`)
)

// softBreak reports whether a line ends as quoted-printable ends one that goes on.
func softBreak(line []byte) bool {
	body := len(line) - len(leadingQuotes().Find(line))
	return len(line) >= 60 && body <= 78 && bytes.HasSuffix(line, []byte("=")) && !bytes.HasSuffix(line, []byte("=="))
}

func isQuotedPrintable(chunk []byte) bool {
	if containsAny(chunk, "=3D", "=C2=A0", "=09\n", "=09\r", "\n=09") {
		return true
	}
	if !containsAny(chunk, "=\n", "=\r\n") {
		return false
	}
	for line := range bytes.Lines(chunk) {
		if softBreak(bytes.TrimRight(line, "\r\n")) {
			return true
		}
	}
	return false
}

// decodeQuotedPrintable joins soft line breaks. The newlines that it takes out
// follow the joined line, so that later lines keep their numbers.
func decodeQuotedPrintable(chunk []byte) []byte {
	if !isQuotedPrintable(chunk) {
		return chunk
	}
	out := make([]byte, 0, len(chunk))
	var joined, quotes []byte
	newlines, continued := 0, false
	flush := func() {
		if bytes.HasSuffix(joined, []byte("=20")) {
			joined = quotedSpace().ReplaceAll(joined, []byte("$1 "))
		}
		out = append(out, quotedCode().ReplaceAllFunc(joined, decodeQuotedCode)...)
		out = append(out, bytes.Repeat([]byte{'\n'}, newlines)...)
		joined, newlines = joined[:0], 0
	}
	for line := range bytes.Lines(chunk) {
		newlines += bytes.Count(line, []byte{'\n'})
		line = bytes.TrimRight(line, "\r\n")
		soft := softBreak(line)
		if continued {
			line = bytes.TrimPrefix(line, quotes)
		} else {
			quotes = leadingQuotes().Find(line)
		}
		joined, continued = append(joined, line...), soft
		if soft {
			joined = joined[:len(joined)-1]
		} else {
			flush()
		}
	}
	flush()
	return out
}

func decodeQuotedCode(code []byte) []byte {
	decoded, err := hex.DecodeString(string(bytes.ReplaceAll(code, []byte("="), nil)))
	if err != nil {
		return code
	}
	return oneLine(decoded)
}

var laterRecord = lazy(` (\[ *\d+\.\d{3,9}\] |` + month + ` +\d+ ` + clock + ` |` + isoStamp + ` |[A-Za-z][\w.-]*:\d+:\d+ \[\d+\] )`)

// restoreBreaks splits records that a mail archive has run together, so that
// each keeps its own author and time. It looks only at lines whose start comes again.
func restoreBreaks(chunk []byte) []byte {
	const longestSingle, largestPaste = 1000, 64 << 10
	var out []byte
	offset := 0
	for line := range bytes.Lines(chunk) {
		// Short lines are run together only in pastes, and large files are not worth the search.
		if len(line) > longestSingle || len(chunk) < largestPaste && repeatsItsStart(line) {
			if out == nil {
				out = bytes.Clone(chunk)
			}
			for _, match := range laterRecord().FindAllIndex(line, -1) {
				// A kernel's stamp behind a syslog header is the same record.
				if match[0] > 0 && line[match[0]-1] != ':' && line[match[0]-1] != '-' {
					out[offset+match[0]] = Break
				}
			}
		}
		offset += len(line)
	}
	if out == nil {
		return chunk
	}
	return out
}

func repeatsItsStart(line []byte) bool {
	const shortest, headerLength = 80, 40
	switch {
	case len(line) < shortest:
		return false
	case line[0] == '[':
		at := bytes.Index(line[headerLength:], []byte(" ["))
		return at >= 0 && laterRecord().Match(line[headerLength+at:])
	}
	return bytes.Contains(line[headerLength:], line[:6])
}
