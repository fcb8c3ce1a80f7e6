//go:build linux || windows

// Adding and setting each kind of node. Copies and fills are of one dimension.
#include "abi_arrays.h"
#include "graph.h"

// A maker checks a node's parameters, and returns its op. `old` is the node being set, or NULL.
typedef fk_result maker(fk_op **op, const void *params, const fk_node *old);

typedef struct {
	int type;
	maker *make;
} node_kind;

static fk_result make_kernel(fk_op **op, const void *params, const fk_node *old) {
	const fk_kernel_node_params *p = params;
	fk_launch_config config = {{p->grid[0], p->grid[1], p->grid[2]}, {p->block[0], p->block[1], p->block[2]}, p->shared, 0, NULL, 0};
	FK_TRY(fk_launch_op_new(op, &config, false, p->function, p->params, p->extra));
	if (!old) return 0;
	fk_launch *record = &((fk_launch_op *)*op)->record, *was = &((fk_launch_op *)old->op)->record;
	memcpy(record->cluster, was->cluster, sizeof was->cluster);
	record->cooperative = was->cooperative;
	record->priority = was->priority;
	return 0;
}

// A fill is a copy whose source repeats.
typedef struct {
	fk_op op;
	unsigned char *to;
	const unsigned char *from; // NULL for a fill
	size_t size;
	unsigned value, element;
} bytes_op;

static void run_bytes(fk_op *op) {
	const bytes_op *b = (bytes_op *)op;
	for (size_t i = 0; i < b->size; i++) b->to[i] = b->from ? b->from[i] : (unsigned char)(b->value >> 8 * (i % b->element));
}

static fk_result make_bytes(fk_op **out, fk_address to, fk_address from, size_t size) {
	fk_region *target, *source = NULL;
	FK_REQUIRE(size);
	FK_TRY(fk_region_span(&target, to, size, false));
	if (from) FK_TRY(fk_region_span(&source, from, size, false));
	bytes_op *op = fk_op_new(sizeof *op, run_bytes);
	op->to = (unsigned char *)(uintptr_t)to;
	op->from = (const unsigned char *)(uintptr_t)from;
	op->size = size;
	fk_op_use(&op->op, target);
	fk_op_use(&op->op, source);
	op->op.blocks_launch = source && fk_on_host(source) && fk_on_host(target);
	*out = &op->op;
	return 0;
}

// One device without concurrent access is enough to forbid the unified type for managed memory.
static fk_result read_side(fk_address *address, const fk_copy_node_side *side) {
	*address = side->type == FK_MEMORYTYPE_HOST ? (uintptr_t)side->host : side->device;
	if (!*address) return FK_ERROR_NOT_SUPPORTED;
	*address += side->x;
	const fk_region *region = fk_region_at(*address);
	if (side->type != FK_MEMORYTYPE_UNIFIED || !region || region->place != FK_MANAGED) return 0;
	for (int device = 0; device < fk_config.devices; device++) FK_REQUIRE(FK_ATTRIBUTE(device, CONCURRENT_MANAGED_ACCESS));
	return 0;
}

static fk_result make_copy(fk_op **op, const void *params, const fk_node *old) {
	(void)old;
	const fk_copy_node_params *p = params;
	if (p->height != 1 || p->depth != 1) return FK_ERROR_NOT_SUPPORTED;
	fk_address to, from;
	FK_TRY(read_side(&to, &p->to));
	FK_TRY(read_side(&from, &p->from));
	return make_bytes(op, to, from, p->width);
}

static fk_result make_fill(fk_op **op, const void *params, const fk_node *old) {
	(void)old;
	const fk_fill_node_params *p = params;
	if (p->height != 1) return FK_ERROR_NOT_SUPPORTED;
	FK_REQUIRE((p->element == 1 || p->element == 2 || p->element == 4) && p->to % p->element == 0);
	FK_TRY(make_bytes(op, p->to, 0, p->width * p->element));
	((bytes_op *)*op)->value = p->value;
	((bytes_op *)*op)->element = p->element;
	return 0;
}

static fk_result make_host(fk_op **op, const void *params, const fk_node *old) {
	(void)old;
	const fk_host_node_params *p = params;
	FK_REQUIRE(p->function);
	*op = fk_host_op(p->function, p->data);
	return 0;
}

static fk_result make_record(fk_op **op, const void *params, const fk_node *old) {
	(void)old;
	FK_OWN(fk_event, event, fk_event_kind, *(const fk_handle *)params);
	*op = fk_record_op(event);
	return 0;
}

static fk_result make_await(fk_op **op, const void *params, const fk_node *old) {
	(void)old;
	FK_FIND(fk_event, event, fk_event_kind, *(const fk_handle *)params);
	*op = fk_await_op(event);
	return 0;
}

static const node_kind
	kernel = {FK_GRAPH_NODE_TYPE_KERNEL, make_kernel},
	copy = {FK_GRAPH_NODE_TYPE_MEMCPY, make_copy},
	fill = {FK_GRAPH_NODE_TYPE_MEMSET, make_fill},
	host = {FK_GRAPH_NODE_TYPE_HOST, make_host},
	record = {FK_GRAPH_NODE_TYPE_EVENT_RECORD, make_record},
	await = {FK_GRAPH_NODE_TYPE_WAIT_EVENT, make_await};

static fk_result add(fk_handle *out, fk_handle handle, const fk_handle *after, size_t count, node_kind kind, const void *params) {
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	FK_REQUIRE(out && (after || !count) && (params || !kind.make));
	for (size_t i = 0; i < count; i++) {
		FK_OWN(fk_node, earlier, fk_node_kind, after[i]);
		FK_REQUIRE(earlier->graph == graph);
		for (size_t j = 0; j < i; j++) FK_REQUIRE(after[j] != after[i]);
	}
	fk_op *op = NULL;
	if (kind.make) FK_TRY(kind.make(&op, params, NULL));
	fk_node *node = fk_node_new(graph, kind.type);
	node->op = op;
	for (size_t i = 0; i < count; i++) FK_APPEND(node->after, fk_peek(&fk_node_kind, after[i]));
	*out = node->object.handle;
	return 0;
}

// set changes a graph's node, or with an executable that one's copy of it.
static fk_result set(fk_handle exec, fk_handle handle, node_kind kind, const void *params) {
	FK_OWN(fk_node, node, fk_node_kind, handle);
	if (exec) FK_TRY(fk_exec_node(&node, exec, handle));
	FK_REQUIRE(params && node->type == kind.type);
	fk_op *op;
	FK_TRY(kind.make(&op, params, node));
	fk_op_free(node->op);
	node->op = op;
	return 0;
}

static fk_result cuGraphAddKernelNode_v2(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, const fk_kernel_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return add(out, graph, after, count, kernel, params);
}

static fk_result cuGraphKernelNodeSetParams_v2(fk_handle node, const fk_kernel_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(0, node, kernel, params);
}

static fk_result cuGraphExecKernelNodeSetParams_v2(fk_handle exec, fk_handle node, const fk_kernel_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(exec, node, kernel, params);
}

static fk_result cuGraphAddMemcpyNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, const fk_copy_node_params *params, fk_handle context) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(context == fk_current()->object.handle);
	return add(out, graph, after, count, copy, params);
}

static fk_result cuGraphMemcpyNodeSetParams(fk_handle node, const fk_copy_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(0, node, copy, params);
}

static fk_result cuGraphExecMemcpyNodeSetParams(fk_handle exec, fk_handle node, const fk_copy_node_params *params, fk_handle context) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(context == fk_current()->object.handle);
	return set(exec, node, copy, params);
}

static fk_result cuGraphAddMemsetNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, const fk_fill_node_params *params, fk_handle context) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(context == fk_current()->object.handle);
	return add(out, graph, after, count, fill, params);
}

static fk_result cuGraphMemsetNodeSetParams(fk_handle node, const fk_fill_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(0, node, fill, params);
}

static fk_result cuGraphExecMemsetNodeSetParams(fk_handle exec, fk_handle node, const fk_fill_node_params *params, fk_handle context) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(context == fk_current()->object.handle);
	return set(exec, node, fill, params);
}

static fk_result cuGraphAddHostNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, const fk_host_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return add(out, graph, after, count, host, params);
}

static fk_result cuGraphHostNodeSetParams(fk_handle node, const fk_host_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(0, node, host, params);
}

static fk_result cuGraphExecHostNodeSetParams(fk_handle exec, fk_handle node, const fk_host_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(exec, node, host, params);
}

static fk_result cuGraphAddEventRecordNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, fk_handle event) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return add(out, graph, after, count, record, &event);
}

static fk_result cuGraphEventRecordNodeSetEvent(fk_handle node, fk_handle event) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(0, node, record, &event);
}

static fk_result cuGraphExecEventRecordNodeSetEvent(fk_handle exec, fk_handle node, fk_handle event) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(exec, node, record, &event);
}

static fk_result cuGraphAddEventWaitNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, fk_handle event) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return add(out, graph, after, count, await, &event);
}

static fk_result cuGraphEventWaitNodeSetEvent(fk_handle node, fk_handle event) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(0, node, await, &event);
}

static fk_result cuGraphExecEventWaitNodeSetEvent(fk_handle exec, fk_handle node, fk_handle event) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return set(exec, node, await, &event);
}

static fk_result cuGraphAddEmptyNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return add(out, graph, after, count, (node_kind){FK_GRAPH_NODE_TYPE_EMPTY, NULL}, NULL);
}

static fk_result cuGraphAddChildGraphNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, fk_handle child_handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_graph, child, fk_graph_kind, child_handle);
	FK_REQUIRE(child_handle != graph);
	FK_TRY(add(out, graph, after, count, (node_kind){FK_GRAPH_NODE_TYPE_GRAPH, NULL}, NULL));
	((fk_node *)fk_peek(&fk_node_kind, *out))->child = fk_graph_copy(child);
	return 0;
}

static fk_result cuGraphExecChildGraphNodeSetParams(fk_handle exec, fk_handle handle, fk_handle child_handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_graph, child, fk_graph_kind, child_handle);
	fk_node *node;
	FK_TRY(fk_exec_node(&node, exec, handle));
	FK_REQUIRE(node->child && !fk_graph_mismatch(node->child, child));
	fk_graph_assign(node->child, child);
	return 0;
}

// The bytes are there from now on. The caller owes them once a launch has left them unfreed.
static fk_result cuGraphAddMemAllocNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, fk_alloc_node_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(params && params->size);
	fk_region *region;
	FK_TRY(fk_region_allocate(&region, FK_ON_DEVICE, params->size, fk_current(), fk_current()->object.device));
	region->object.owed = false;
	FK_TRY(add(out, graph, after, count, (node_kind){FK_GRAPH_NODE_TYPE_MEM_ALLOC, NULL}, NULL));
	((fk_node *)fk_peek(&fk_node_kind, *out))->allocation = region;
	params->address = region->object.base;
	return 0;
}

static fk_result cuGraphAddMemFreeNode(fk_handle *out, fk_handle graph, const fk_handle *after, size_t count, fk_address address) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at(address);
	FK_REQUIRE(region && region->object.base == address);
	FK_TRY(add(out, graph, after, count, (node_kind){FK_GRAPH_NODE_TYPE_MEM_FREE, NULL}, NULL));
	((fk_node *)fk_peek(&fk_node_kind, *out))->allocation = region;
	return 0;
}

// attribute reads or stores one of a kernel node.
static fk_result attribute(fk_handle handle, int id, void *value, bool store) {
	FK_OWN(fk_node, node, fk_node_kind, handle);
	FK_REQUIRE(value && node->type == FK_GRAPH_NODE_TYPE_KERNEL);
	fk_launch *launch = &((fk_launch_op *)node->op)->record;
	int cooperative = launch->cooperative;
	void *field;
	size_t size = sizeof(int);
	switch (id) {
	case FK_LAUNCH_ATTRIBUTE_COOPERATIVE: field = &cooperative; break;
	case FK_LAUNCH_ATTRIBUTE_PRIORITY: field = &launch->priority; break;
	case FK_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: field = launch->cluster, size = sizeof launch->cluster; break;
	default: return FK_ERROR_NOT_SUPPORTED;
	}
	memcpy(store ? field : value, store ? value : field, size);
	launch->cooperative = cooperative;
	return 0;
}

static fk_result cuGraphKernelNodeGetAttribute(fk_handle node, int id, void *value) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return attribute(node, id, value, false);
}

static fk_result cuGraphKernelNodeSetAttribute(fk_handle node, int id, void *value) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return attribute(node, id, value, true);
}

const fk_part fk_graph_nodes_part = {FK_SYMBOLS(
	FK_SINCE(12000, cuGraphAddKernelNode_v2),
	FK_SINCE(12000, cuGraphKernelNodeSetParams_v2),
	FK_SINCE(12000, cuGraphExecKernelNodeSetParams_v2),
	FK_ALWAYS(cuGraphAddMemcpyNode),
	FK_ALWAYS(cuGraphMemcpyNodeSetParams),
	FK_ALWAYS(cuGraphExecMemcpyNodeSetParams),
	FK_ALWAYS(cuGraphAddMemsetNode),
	FK_ALWAYS(cuGraphMemsetNodeSetParams),
	FK_ALWAYS(cuGraphExecMemsetNodeSetParams),
	FK_ALWAYS(cuGraphAddHostNode),
	FK_ALWAYS(cuGraphHostNodeSetParams),
	FK_ALWAYS(cuGraphExecHostNodeSetParams),
	FK_ALWAYS(cuGraphAddEventRecordNode),
	FK_ALWAYS(cuGraphEventRecordNodeSetEvent),
	FK_ALWAYS(cuGraphExecEventRecordNodeSetEvent),
	FK_ALWAYS(cuGraphAddEventWaitNode),
	FK_ALWAYS(cuGraphEventWaitNodeSetEvent),
	FK_ALWAYS(cuGraphExecEventWaitNodeSetEvent),
	FK_ALWAYS(cuGraphAddEmptyNode),
	FK_ALWAYS(cuGraphAddChildGraphNode),
	FK_ALWAYS(cuGraphExecChildGraphNodeSetParams),
	FK_ALWAYS(cuGraphAddMemAllocNode),
	FK_ALWAYS(cuGraphAddMemFreeNode),
	FK_ALWAYS(cuGraphKernelNodeGetAttribute),
	FK_ALWAYS(cuGraphKernelNodeSetAttribute)
)};
