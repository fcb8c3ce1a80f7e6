// The numbers and layouts of graphs and capture; see abi.h.
#ifndef FK_ABI_GRAPH_H
#define FK_ABI_GRAPH_H

#include "abi.h"

#define FK_GRAPH_ERRORS(X)                                                                        \
	X(STREAM_CAPTURE_UNSUPPORTED, 900) X(STREAM_CAPTURE_INVALIDATED, 901)                         \
	X(STREAM_CAPTURE_UNMATCHED, 903) X(STREAM_CAPTURE_UNJOINED, 904)                              \
	X(STREAM_CAPTURE_ISOLATION, 905) X(CAPTURED_EVENT, 907) X(GRAPH_EXEC_UPDATE_FAILURE, 910)

enum { FK_GRAPH_ERRORS(FK_DECLARE_ERROR) };

enum {
	FK_EVENT_RECORD_EXTERNAL = 1,
	FK_EVENT_WAIT_EXTERNAL = 1,
	FK_STREAM_CAPTURE_MODE_RELAXED = 2,
	FK_STREAM_CAPTURE_STATUS_ACTIVE = 1,
	FK_STREAM_CAPTURE_STATUS_INVALIDATED = 2,
	FK_GRAPH_NODE_TYPE_KERNEL = 0,
	FK_GRAPH_NODE_TYPE_MEMCPY = 1,
	FK_GRAPH_NODE_TYPE_MEMSET = 2,
	FK_GRAPH_NODE_TYPE_HOST = 3,
	FK_GRAPH_NODE_TYPE_GRAPH = 4,
	FK_GRAPH_NODE_TYPE_EMPTY = 5,
	FK_GRAPH_NODE_TYPE_WAIT_EVENT = 6,
	FK_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
	FK_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
	FK_GRAPH_NODE_TYPE_MEM_FREE = 11,
	FK_GRAPH_NODE_TYPE_BATCH_MEM_OP = 12,
	FK_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED = 2,
	FK_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED = 3,
};

typedef struct {
	fk_handle function;
	unsigned grid[3], block[3], shared;
	void **params;
	const uintptr_t *extra;
} fk_kernel_node_params;

typedef struct {
	size_t x, y, z, lod;
	int type;
	void *host;
	fk_address device;
	fk_handle array, reserved;
	size_t pitch, height;
} fk_copy_node_side;

typedef struct {
	fk_copy_node_side from, to;
	size_t width, height, depth;
} fk_copy_node_params;

typedef struct {
	fk_address to;
	size_t pitch;
	unsigned value, element;
	size_t width, height;
} fk_fill_node_params;

typedef struct {
	void (*function)(void *);
	void *data;
} fk_host_node_params;

typedef struct {
	unsigned char pool[88];
	const void *access;
	size_t access_count, size;
	fk_address address;
} fk_alloc_node_params;

typedef struct {
	uint64_t flags;
	fk_handle upload_stream, error_node;
	int result;
} fk_instantiate_params;

typedef struct {
	int result;
	fk_handle error_node, error_from_node;
} fk_update_result;

#endif
