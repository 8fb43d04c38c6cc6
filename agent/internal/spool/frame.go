package spool

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"

	"github.com/rdmawatch/rdmawatch/internal/files"
	"github.com/rdmawatch/rdmawatch/model"
)

type frame struct {
	Format  int           `json:"format,omitempty"`
	Epoch   string        `json:"epoch,omitempty"`
	Events  []model.Event `json:"events,omitempty"`
	Cursors Cursors       `json:"cursors,omitempty"`
}

func checksum(body []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(body)) }

func (f frame) encode() ([]byte, error) {
	body, err := json.Marshal(f)
	return fmt.Appendf(nil, "%s %s\n", checksum(body), body), err
}

func createSegment(path string, header frame) (file *os.File, size int64, err error) {
	line, err := header.encode()
	if err == nil {
		err = files.Write(path, line, 0o600)
	}
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	return file, int64(len(line)), err
}

// writeFrame leaves the file as it was if it fails.
func writeFrame(file *os.File, offset int64, f frame, sync bool) (int64, error) {
	line, err := f.encode()
	if err != nil {
		return 0, err
	}
	if _, err = file.WriteAt(line, offset); err == nil && sync {
		err = file.Sync()
	}
	if err != nil {
		return 0, errors.Join(err, file.Truncate(offset))
	}
	return int64(len(line)), nil
}

// readFrames visits the intact frames between two offsets, each with the offset
// of its end. A limit of -1 is the file's end. It returns where it stopped.
func readFrames(path string, from, limit int64, visit func(f frame, end int64) (more bool)) (int64, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return from, nil
	} else if err != nil {
		return from, err
	}
	defer file.Close()
	if limit < 0 {
		limit = math.MaxInt64
	}
	reader := bufio.NewReader(io.NewSectionReader(file, from, limit-from))
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return from, nil
		} else if err != nil {
			return from, err
		}
		from += int64(len(line))
		sum, body, _ := bytes.Cut(line[:len(line)-1], []byte{' '})
		var f frame
		if bytes.Equal(sum, checksum(body)) && json.Unmarshal(body, &f) == nil && !visit(f, from) {
			return from, nil
		}
	}
}
