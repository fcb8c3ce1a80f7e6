// Package core keeps the order of the wrappers' work, and the lifetime of what that work uses.
//
// A [Timeline] numbers the work of one stream, and a [Point] is a place on it. An [Object], such as an allocation,
// remembers the point, the range and the mode of each unfinished use. A new piece of [Work] is queued behind the uses
// that it conflicts with, and a wait or a free looks at the object's own points alone.
//
// # Invariants
//
//  1. One mutex, mu, guards the state of this package. Nobody holds it in the driver, in a user's code or while
//     waiting. Exported functions take it. Unexported ones are called with it unless they say otherwise, and those that
//     call the driver or wait let go of it meanwhile.
//  2. Work is committed in one step under mu: it gets its position, learns its conflicts and leaves its uses. So all
//     work has one order, and depends only on what was committed before it.
//  3. Only the holder of a timeline's turn calls the driver on its stream, apart from the code of an [Open] work.
//     It records the marks that others have asked for before it waits for anything. With 2, no wait forms a cycle.
//  4. A timeline's finished position moves only when the driver has said that a mark was reached.
//  5. A mark follows every use that later work does not repeat. So nobody waits for what a stream was given afterwards.
//  6. Threads enter the driver through gates of fixed width, and goroutines queue for them in Go.
//     A call with a deadline enters on its own goroutine only while nothing runs that could stall the driver.
package core
