package simulator

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// nullable is a string that is null in JSON when empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// newest returns the last item that matches, or nil.
func newest[T any](items []*T, matches func(*T) bool) *T {
	for i := len(items) - 1; i >= 0; i-- {
		if matches(items[i]) {
			return items[i]
		}
	}
	return nil
}

// page returns a listing under key, cut to the call's limit.
func page(c *call, key string, rows []object) object {
	shown := append([]object{}, rows[:min(len(rows), c.limit(200))]...)
	return object{key: shown, "totalCount": len(rows), "truncated": len(shown) < len(rows)}
}

func randomHex(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return hex.EncodeToString(data)
}

func jsonText(value any) string {
	data, _ := json.Marshal(value) // Only plain data comes here.
	return string(data)
}

// where returns the items that match. It is never nil, so that it is a list in JSON.
func where[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return !matches(item) })
}

func newestFirst[T any](items []T, limit int) []T {
	items = append([]T{}, items[max(len(items)-limit, 0):]...)
	slices.Reverse(items)
	return items
}
