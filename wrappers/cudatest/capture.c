//go:build linux || windows

// Stream capture, in the relaxed mode alone: the others belong to a thread.
#include "graph.h"

struct fk_capture {
	fk_object object;
	fk_graph *graph;
	FK_LIST(fk_stream *) streams; // the origin first
	bool spoiled;
};

static void dispose(fk_object *object) { FK_CLEAR(((fk_capture *)object)->streams); }

static const fk_kind capture_kind = {.name = "capture", .dispose = dispose};

fk_result fk_check_uncaptured(fk_capture *capture) {
	if (!capture) return 0;
	capture->spoiled = true;
	return FK_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

fk_result fk_check_pageable(fk_stream *stream) {
	if (!stream->capture) return 0;
	return fk_violate(fk_check_uncaptured(stream->capture), "a graph would keep pageable memory");
}

// type_of goes by the call that made the op. It is negative for work that the fake does not capture.
static int type_of(const fk_op *op) {
	static const struct {
		const char *prefix;
		int type;
	} calls[] = {
		{"cuLaunchHostFunc", FK_GRAPH_NODE_TYPE_HOST},
		{"cuLaunch", FK_GRAPH_NODE_TYPE_KERNEL},
		{"cuMemcpy", FK_GRAPH_NODE_TYPE_MEMCPY},
		{"cuMemset", FK_GRAPH_NODE_TYPE_MEMSET},
		{"cuEventRecord", FK_GRAPH_NODE_TYPE_EVENT_RECORD},
		{"cuStreamWaitEvent", FK_GRAPH_NODE_TYPE_WAIT_EVENT},
		{"cuStreamWaitValue", FK_GRAPH_NODE_TYPE_BATCH_MEM_OP},
		{"cuStreamWriteValue", FK_GRAPH_NODE_TYPE_BATCH_MEM_OP},
		{"cuStreamBatchMemOp", FK_GRAPH_NODE_TYPE_BATCH_MEM_OP},
	};
	for (size_t i = 0; i < FK_COUNT(calls); i++) {
		if (strncmp(op->symbol, calls[i].prefix, strlen(calls[i].prefix)) == 0) return calls[i].type;
	}
	return -1;
}

void fk_capture_op(fk_stream *stream, fk_op *op) {
	int type = type_of(op);
	if (type < 0) {
		fk_violate(0, "the fake cannot capture this call");
		stream->capture->spoiled = true;
		fk_op_free(op);
		return;
	}
	fk_node *node = fk_node_new(stream->capture->graph, type);
	node->op = op;
	node->after = stream->frontier;
	stream->frontier = (fk_nodes){0};
	FK_APPEND(stream->frontier, node);
}

fk_result fk_capture_record(fk_stream *stream, fk_event *event) {
	if (stream->capture->spoiled) return FK_ERROR_STREAM_CAPTURE_INVALIDATED;
	event->capture = stream->capture;
	FK_CLEAR(event->frontier);
	fk_nodes_merge(&event->frontier, stream->frontier);
	return 0;
}

static void join(fk_capture *capture, fk_stream *stream) {
	stream->capture = capture;
	FK_APPEND(capture->streams, stream);
}

// A stream that follows a captured event joins its capture.
fk_result fk_capture_await(fk_stream *stream, fk_event *event) {
	FK_REQUIRE(!event->capture || event->capture->object.live);
	if (!stream->capture) join(event->capture, stream);
	if (stream->capture != event->capture) {
		stream->capture->spoiled = true;
		return FK_ERROR_STREAM_CAPTURE_ISOLATION;
	}
	fk_nodes_merge(&stream->frontier, event->frontier);
	return 0;
}

static fk_result cuStreamBeginCapture_v2(fk_handle handle, int mode) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	if (mode != FK_STREAM_CAPTURE_MODE_RELAXED) return FK_ERROR_NOT_SUPPORTED;
	if (stream == fk_current()->legacy) return FK_ERROR_STREAM_CAPTURE_UNSUPPORTED;
	if (stream->capture) return FK_ERROR_ILLEGAL_STATE;
	fk_capture *capture = fk_new(&capture_kind, sizeof *capture, fk_current());
	capture->graph = fk_graph_new();
	join(capture, stream);
	return 0;
}

// all_joined says whether every node that has no dependent is one that the origin would depend on next.
static bool all_joined(const fk_capture *capture) {
	fk_nodes followed = {0}, nodes = capture->graph->nodes;
	fk_nodes_merge(&followed, capture->streams.at[0]->frontier);
	for (size_t i = 0; i < nodes.count; i++) fk_nodes_merge(&followed, nodes.at[i]->after);
	bool joined = followed.count == nodes.count;
	FK_CLEAR(followed);
	return joined;
}

static fk_result cuStreamEndCapture(fk_handle handle, fk_handle *graph) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(graph);
	fk_capture *capture = stream->capture;
	if (!capture) return FK_ERROR_ILLEGAL_STATE;
	if (stream != capture->streams.at[0]) return FK_ERROR_STREAM_CAPTURE_UNMATCHED;
	fk_result result = capture->spoiled ? FK_ERROR_STREAM_CAPTURE_INVALIDATED : all_joined(capture) ? 0 : FK_ERROR_STREAM_CAPTURE_UNJOINED;
	for (size_t i = 0; i < capture->streams.count; i++) {
		capture->streams.at[i]->capture = NULL;
		FK_CLEAR(capture->streams.at[i]->frontier);
	}
	fk_retire(&capture->object);
	if (result) fk_retire(&capture->graph->object);
	*graph = result ? 0 : capture->graph->object.handle;
	return result;
}

static fk_result cuStreamIsCapturing(fk_handle handle, int *status) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(status);
	*status = FK_STREAM_CAPTURE_STATUS_NONE;
	if (stream->capture) *status = stream->capture->spoiled ? FK_STREAM_CAPTURE_STATUS_INVALIDATED : FK_STREAM_CAPTURE_STATUS_ACTIVE;
	return 0;
}

const fk_part fk_capture_part = {FK_SYMBOLS(
	FK_ALWAYS(cuStreamBeginCapture_v2),
	FK_ALWAYS(cuStreamEndCapture),
	FK_ALWAYS(cuStreamIsCapturing)
)};
