package spool

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/rdmawatch/rdmawatch/model"
)

// frame is one line of a file: a checksum, a space and JSON.
type frame struct {
	// Format marks a segment's header. Every later format must keep it, and the shape of that first line.
	Format  int           `json:"format,omitempty"`
	Events  []model.Event `json:"events,omitempty"`
	Cursors Cursors       `json:"cursors,omitempty"`
}

// receipt names the last event that the stream has taken.
type receipt struct {
	Epoch string `json:"epoch"`
	Seq   uint64 `json:"seq"`
}

func checksum(body []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(body)) }

func encode[T frame | receipt](value T) ([]byte, error) {
	body, err := json.Marshal(value)
	return fmt.Appendf(nil, "%s %s\n", checksum(body), body), err
}

// readLines visits the JSON of each intact line, with the offset of the line's end. It returns where it stopped.
func readLines(input io.Reader, offset int64, visit func(body []byte, end int64) (more bool)) (int64, error) {
	reader := bufio.NewReader(input)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		} else if err != nil {
			return offset, err
		}
		offset += int64(len(line))
		sum, body, _ := bytes.Cut(line[:len(line)-1], []byte{' '})
		if bytes.Equal(sum, checksum(body)) && !visit(body, offset) {
			return offset, nil
		}
	}
}
