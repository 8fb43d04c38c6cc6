package tooltext

import (
	"testing"
)

// A telling token without a literal would be tried on every line of every log.
func TestEveryTellingTokenHasALiteralToSearchFor(t *testing.T) {
	for _, token := range loadGrammar().tokens {
		if token.telling && len(mustCompile([]string{token.expr}).Unfiltered()) > 0 {
			t.Errorf("%s has none", token.expr)
		}
	}
}
