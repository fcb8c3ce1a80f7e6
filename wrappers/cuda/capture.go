package cuda

// A capture is the state of a stream whose work goes into a graph.
type capture struct{}

var errCapturing = Refusal(ErrStreamCaptureUnsupported, "the stream is being captured, so its work has not started")
