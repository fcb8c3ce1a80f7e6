package rt

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Callback reads C's arguments through their addresses, and writes its result.
type Callback func(args []unsafe.Pointer, ret unsafe.Pointer)

// A Key is what tells the Go functions behind one Thunk apart.
type Key int

// The kinds of Key.
const (
	KeyData   Key = iota // the user data that C hands back
	KeyThread            // the thread that C calls on
	KeyNone              // there is only one function
)

// A Thunk is a C function that runs a Go one.
//
// Most calls lend C memory on their goroutine's stack, and a callback on that thread could move the stack under it.
// So a thunk has a new thread enter Go in its place, unless it is Direct. If a direct one does run inside such a call,
// the Go runtime ends the program before any memory has moved.
type Thunk struct {
	Signature
	Key    Key
	Data   int  // the parameter that holds the user data
	Direct bool // it runs only on the library's own threads, or inside calls that lend no stack

	once    sync.Once
	address uintptr
}

// A callbackKey has no thunk when key is user data, which is unique in the program.
type callbackKey struct {
	thunk *Thunk
	key   uintptr
}

var (
	callbacks sync.Map // of callbackKey to Callback
	lastData  atomic.Uintptr

	thunks    sync.Map // of a number, which C holds, to *Thunk
	lastThunk atomic.Uintptr
)

// AddCallback returns user data that leads to f.
func AddCallback(f Callback) uintptr {
	data := lastData.Add(1)
	callbacks.Store(callbackKey{key: data}, f)
	return data
}

// AddCallbackAt is AddCallback for a C interface that hands back an address of its own choice.
// The memory there must stay allocated until the callback is released, so that no other data is equal to it.
func AddCallbackAt(address uintptr, f Callback) { callbacks.Store(callbackKey{key: address}, f) }

// ReleaseCallback forgets the function behind user data. A later run does nothing.
func ReleaseCallback(data uintptr) { callbacks.Delete(callbackKey{key: data}) }

// Set makes f the one function behind a thunk that has no key.
func (t *Thunk) Set(f Callback) { callbacks.Store(callbackKey{thunk: t}, f) }

// Enter makes f the function behind the thunk, for this thread, until leave is called.
func (t *Thunk) Enter(f Callback) (leave func()) {
	runtime.LockOSThread()
	key := callbackKey{t, threadID()}
	outer, nested := callbacks.Swap(key, f)
	return func() {
		if nested {
			callbacks.Store(key, outer)
		} else {
			callbacks.Delete(key)
		}
		runtime.UnlockOSThread()
	}
}

// register gives the thunk its number, counted from 0.
func (t *Thunk) register() uintptr {
	number := lastThunk.Add(1) - 1
	thunks.Store(number, t)
	return number
}

func thunkNumbered(number uintptr) *Thunk {
	t, _ := thunks.Load(number)
	return t.(*Thunk)
}

// run calls the Go function, if there still is one. thread is the one that C called the thunk on.
func (t *Thunk) run(thread uintptr, args []unsafe.Pointer, ret unsafe.Pointer) {
	key := callbackKey{thunk: t}
	switch t.Key {
	case KeyData:
		key = callbackKey{key: *(*uintptr)(args[t.Data])}
	case KeyThread:
		key.key = thread
	}
	if f, ok := callbacks.Load(key); ok {
		f.(Callback)(args, ret)
	}
}

// An ownCallback is one of the runtime's own. It takes up to three words, and runs on the thread that calls it.
type ownCallback struct {
	slot  int // each has its own, below 4
	run   func(a, b, c uintptr) uintptr
	once  sync.Once
	thunk Thunk
}

func (c *ownCallback) address() uintptr {
	c.once.Do(func() {
		c.thunk.Params, c.thunk.Result = []Value{Word, Word, Word}, Word
		c.thunk.Key, c.thunk.Direct = KeyNone, true
		c.thunk.Set(func(args []unsafe.Pointer, ret unsafe.Pointer) {
			*(*uintptr)(ret) = c.run(*(*uintptr)(args[0]), *(*uintptr)(args[1]), *(*uintptr)(args[2]))
		})
	})
	return ownThunk(&c.thunk, c.slot)
}
