package logtext

import (
	"bytes"
	"encoding/hex"
	"regexp"
)

// Only the codes that a mailer must produce are decoded. Pasted mail is often
// half decoded already, and "status=12" has to survive that.
var (
	quotedCode    = regexp.MustCompile(`=(?:3D|09|1B|0D|0A)|(?:=20)+$|=A0|=[CD][0-9A-F]=[89AB][0-9A-F]|=E[0-9A-F](?:=[89AB][0-9A-F]){2}`)
	leadingQuotes = regexp.MustCompile(`^(?:> ?)+`)
)

// softBreak reports whether a line ends as quoted-printable ends one that goes on.
func softBreak(line []byte) bool {
	body := len(line) - len(leadingQuotes.Find(line))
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
		out = append(out, quotedCode.ReplaceAllFunc(joined, decodeQuotedCode)...)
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
			quotes = leadingQuotes.Find(line)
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
