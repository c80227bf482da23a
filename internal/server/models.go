package server

import (
	"bytes"
	"net"
	"strconv"

	"github.com/ballast-bandits/ballast"
)

// spool holds a file in the pieces that it was written in, so that it is never
// copied to grow.
type spool struct {
	pieces net.Buffers
	size   int
}

func (s *spool) Write(piece []byte) (int, error) {
	s.pieces, s.size = append(s.pieces, bytes.Clone(piece)), s.size+len(piece)
	return len(piece), nil
}

func (s *Server) download(c *call) error {
	release, err := s.downloads.admit(c.ctx, s.service.ModelBytes(c.bandit()))
	if err != nil {
		return err
	}
	defer release()
	var file spool // so that a slow reader does not hold up learning
	err = s.service.Inspect(c.ctx, c.bandit(), func(policy ballast.Policy, version int64) error {
		c.Header().Set("Ballast-Model-Version", strconv.FormatInt(version, 10))
		return policy.Save(&file)
	})
	if err != nil {
		return err
	}
	c.Header().Set("Content-Type", modelFile)
	c.Header().Set("Content-Length", strconv.Itoa(file.size))
	_, _ = file.pieces.WriteTo(c) // the caller may have gone
	return nil
}

func (s *Server) upload(c *call) error {
	if err := s.service.Upload(c.ctx, c.bandit(), c.body); err != nil {
		return err
	}
	s.log.Info("model uploaded", "bandit", c.bandit(), "bytes", len(c.body))
	return s.status(c)
}
