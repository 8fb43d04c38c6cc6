package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/rdmawatch/rdmawatch/internal/files"
)

// segmentName holds the first Seq, a number that orders segments with the same, and the epoch.
const segmentName = "%016x-%08x-%16s.seg"

// segment is a run of frames of one epoch. Its first frame holds the format and every cursor.
type segment struct {
	// path is empty for one in memory.
	path   string
	memory []byte
	epoch  string
	// Its events' numbers run from first to just below end.
	first, end uint64
	generation int
	// headerSize grows with the number of cursors.
	size, headerSize int64
	// readAt is where the reader goes on.
	readAt int64
}

func (g *segment) create(dir string, cursors Cursors) (*os.File, error) {
	header, err := encode(frame{Format: Format, Cursors: cursors})
	if err != nil {
		return nil, err
	}
	g.path = filepath.Join(dir, fmt.Sprintf(segmentName, g.first, g.generation, g.epoch))
	g.size, g.headerSize = int64(len(header)), int64(len(header))
	g.readAt = g.size
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := files.Write(g.path, header, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(g.path, os.O_WRONLY, 0)
}

// loadSegment reads a file through. It returns nil if that is no segment of ours.
func loadSegment(path string, visit func(frame)) (*segment, error) {
	g, format := &segment{path: path, size: math.MaxInt64}, 0
	_, err := g.read(func(body []byte, _ int64) bool {
		var header struct{ Format int }
		_ = json.Unmarshal(body, &header) // all else in it may be strange to us
		format = header.Format
		return false
	})
	if format > Format {
		return nil, fmt.Errorf("the spool file %s has format %d, and this rdmawatch reads format %d; upgrade rdmawatch, or move the spool away",
			path, format, Format)
	}
	if _, misnamed := fmt.Sscanf(filepath.Base(path), segmentName, &g.first, &g.generation, &g.epoch); err != nil || misnamed != nil {
		return nil, err
	}
	g.end = g.first
	g.size, err = g.read(func(body []byte, _ int64) bool {
		var f frame
		if json.Unmarshal(body, &f) == nil {
			if visit(f); len(f.Events) > 0 {
				g.end = f.Events[len(f.Events)-1].Seq + 1
			}
		}
		return true
	})
	return g, err
}

// read is readLines from readAt on.
func (g *segment) read(visit func(body []byte, end int64) (more bool)) (int64, error) {
	if g.path == "" {
		return readLines(bytes.NewReader(g.memory[g.readAt:]), g.readAt, visit)
	}
	file, err := os.Open(g.path)
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	return readLines(io.NewSectionReader(file, g.readAt, g.size-g.readAt), g.readAt, visit)
}
