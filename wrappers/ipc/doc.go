// Package ipc shares GPU memory and events with another process, without a copy. It needs Linux, and no privileges.
//
//	conn, err := listener.Accept(ctx)                        // the exporter
//	loan, err := ipc.SendBuffer(ctx, conn, buffer)
//	err = loan.Wait(ctx)                                     // until the importer closes it, or dies
//
//	conn, err := ipc.Dial(ctx, path)                         // the importer
//	buffer, err := ipc.ReceiveBuffer[float32](ctx, conn, gpu)
//
// CUDA demands that the importer frees first. So whatever is sent stays alive, closed or not, until the importer has
// closed its side or has died. Either end of a connection may send, and messages arrive in order.
//
// The other process can reach the whole allocation behind a view, so share only with processes that you trust.
package ipc
