package testkit

import (
	"bytes"
	"compress/gzip"
	"testing"
)

// Gzipped returns data as a gzip file holds it.
func Gzipped[T string | []byte](t *testing.T, data T) T {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(data))
	Must(t, err)
	Must(t, writer.Close())
	return T(out.Bytes())
}
