package gateway

import "sync"

// Buffers are pooled, not kept by sessions, so that an idle connection holds none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrowBuffer() *[]byte {
	buffer, _ := buffers.Get().(*[]byte)
	*buffer = (*buffer)[:0]
	return buffer
}

func returnBuffer(buffer *[]byte) { buffers.Put(buffer) }
