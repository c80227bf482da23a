package service

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"unicode/utf8"
)

// MaxID is the most characters in the id of a decision or reward, or in a unit.
const MaxID = 256

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// newID returns the time and 80 random bits. Such ids sort by time, so they go
// at the end of the database's index and not all over it.
func newID(now int64) string {
	var raw [17]byte
	binary.BigEndian.PutUint64(raw[:], uint64(now)<<8)
	_, _ = rand.Read(raw[7:]) // it never fails
	return idEncoding.EncodeToString(raw[:])
}

// checkSegment is checkID for what a URL must carry. However they are escaped,
// net/http reads "/" as a trailing slash, and browsers resolve the dots.
func checkSegment(key, id string) error {
	if id == "/" || id == "." || id == ".." {
		return Refuse(Invalid, "%s cannot be just %q, since a reward's URL could not carry it", key, id)
	}
	return checkID(key, id)
}

func checkID(key, id string) error {
	switch {
	case !utf8.ValidString(id):
		return Refuse(Invalid, "%s is not valid UTF-8", key)
	case utf8.RuneCountInString(id) > MaxID:
		return Refuse(Invalid, "%s is longer than the limit of %d characters", key, MaxID)
	}
	return nil
}
