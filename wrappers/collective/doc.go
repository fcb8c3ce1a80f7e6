// Package collective moves and reduces buffers among GPUs, in one machine or many, through NCCL.
//
//	comm, err := collective.JoinEnv(ctx, gpu, collective.Options{}) // under torchrun, or with its variables
//	defer comm.Close()
//	err = comm.Queue(ctx, s, collective.AllReduce(gradients, gradients, collective.Sum))
//	err = comm.Wait(ctx)
//	sums, err := gradients.Download(ctx, s)
//
// Each GPU that takes part is a rank, and has a [Comm]. The ranks find each other through the environment, with
// [JoinEnv], or through an [ID] that you carry, with [Listen] and [Join].
//
// [AllReduce] and its kin only describe an operation. [Comm.Queue] puts one on a stream, or several as a group, ordered
// by their buffers like any other work. Every rank must queue the same collective operations in the same order.
// The host compares them, and ranks that disagree get [ErrMismatch], unless they have captured operations in a graph.
//
// When a rank dies, gives up, disagrees or takes too long, the communicator fails on every rank. What its operations wrote
// is then undefined, so every wait and download in the process returns [ErrAborted] until the communicator is closed.
package collective
