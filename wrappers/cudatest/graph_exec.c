//go:build linux || windows

// Executable graphs. Each has its own copy of the graph.
#include "graph.h"

enum { INVALID_STRUCTURE = 2 };

typedef struct {
	fk_object object;
	fk_graph *graph;
	uint64_t flags;
	fk_mark last; // the end of the latest launch
} fk_exec;

static void retire(fk_object *object) { fk_retire(&((fk_exec *)object)->graph->object); }

static const fk_kind exec_kind = {.name = "executable graph", .retire = retire};

// order sorts the nodes, and leaves out those that a cycle holds back. Of those that may go, the newest is first.
static fk_nodes order(const fk_graph *graph) {
	fk_nodes done = {0}, left = {0};
	fk_nodes_merge(&left, graph->nodes);
	for (size_t i = left.count; i-- > 0;) {
		fk_node *node = left.at[i];
		bool ready = node != NULL;
		for (size_t j = 0; ready && j < node->after.count; j++) ready = fk_nodes_index(done, node->after.at[j]) < done.count;
		if (!ready) continue;
		FK_APPEND(done, node);
		left.at[i] = NULL;
		i = left.count;
	}
	FK_CLEAR(left);
	return done;
}

static fk_result cuGraphInstantiateWithParams(fk_handle *out, fk_handle handle, fk_instantiate_params *params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	FK_REQUIRE(out && params);
	fk_nodes sorted = order(graph);
	params->result = sorted.count < graph->nodes.count ? INVALID_STRUCTURE : 0;
	FK_CLEAR(sorted);
	FK_REQUIRE(!params->result);
	fk_exec *exec = fk_new(&exec_kind, sizeof *exec, fk_current());
	exec->graph = fk_graph_copy(graph);
	exec->flags = params->flags;
	*out = exec->object.handle;
	return 0;
}

static fk_result cuGraphExecDestroy(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_exec, exec, exec_kind, handle);
	fk_retire(&exec->object);
	return 0;
}

static fk_result cuGraphExecGetFlags(fk_handle handle, uint64_t *flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_exec, exec, exec_kind, handle);
	FK_REQUIRE(flags);
	*flags = exec->flags;
	return 0;
}

// *blocking becomes the end of the last op that the launch waits for.
static void enqueue(fk_stream *stream, const fk_node *node, fk_mark *blocking) {
	fk_op *op = fk_op_copy(node->op);
	for (size_t i = 0; i < op->uses.count; i++) {
		if (!op->uses.at[i]->object.live) fk_violate(0, "a graph uses memory that was freed");
	}
	if (node->type == FK_GRAPH_NODE_TYPE_KERNEL) ((fk_launch_op *)op)->record.stream = stream->object.handle;
	fk_mark end = fk_enqueue(stream, op);
	if (node->op->blocks_launch) *blocking = end;
}

static void enqueue_all(fk_stream *stream, const fk_graph *graph, fk_mark *blocking) {
	fk_nodes sorted = order(graph);
	for (size_t i = 0; i < sorted.count; i++) {
		const fk_node *node = sorted.at[i];
		if (node->child) enqueue_all(stream, node->child, blocking);
		if (node->allocation) node->allocation->object.owed = node->type == FK_GRAPH_NODE_TYPE_MEM_ALLOC;
		if (node->op && !node->disabled) enqueue(stream, node, blocking);
	}
	FK_CLEAR(sorted);
}

static fk_result cuGraphLaunch(fk_handle handle, fk_handle stream_handle) {
	FK_ENTER_ON(stream_handle);
	FK_QUEUE(stream, stream_handle);
	FK_OWN(fk_exec, exec, exec_kind, handle);
	FK_TRY(fk_check_uncaptured(stream->capture));
	fk_op *start = fk_op_new(sizeof *start, NULL);
	FK_APPEND(start->after, exec->last);
	fk_enqueue(stream, start);
	fk_mark blocking = {0};
	enqueue_all(stream, exec->graph, &blocking);
	exec->last = fk_end_of(stream);
	fk_submit(stream, fk_op_new(sizeof(fk_op), NULL), FK_SLOT); // a graph of any size takes the room of one launch
	return fk_wait_mark(blocking);
}

static fk_result cuGraphUpload(fk_handle handle, fk_handle stream_handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_exec, exec, exec_kind, handle);
	FK_STREAM(stream, stream_handle);
	return fk_check_uncaptured(stream->capture);
}

fk_result fk_exec_node(fk_node **node, fk_handle handle, fk_handle original_handle) {
	FK_OWN(fk_exec, exec, exec_kind, handle);
	FK_OWN(fk_node, original, fk_node_kind, original_handle);
	FK_REQUIRE(*node = fk_node_copied_from(exec->graph, original));
	return 0;
}

static fk_result switchable(fk_node **node, fk_handle exec, fk_handle original) {
	FK_TRY(fk_exec_node(node, exec, original));
	FK_REQUIRE((*node)->type <= FK_GRAPH_NODE_TYPE_MEMSET);
	return 0;
}

static fk_result cuGraphNodeSetEnabled(fk_handle exec, fk_handle original, unsigned enabled) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_node *node;
	FK_TRY(switchable(&node, exec, original));
	node->disabled = !enabled;
	return 0;
}

static fk_result cuGraphNodeGetEnabled(fk_handle exec, fk_handle original, unsigned *enabled) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_node *node;
	FK_TRY(switchable(&node, exec, original));
	FK_REQUIRE(enabled);
	*enabled = !node->disabled;
	return 0;
}

// Nodes are paired in the order that they were added.
int fk_graph_mismatch(const fk_graph *a, const fk_graph *b) {
	if (a->nodes.count != b->nodes.count) return FK_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
	for (size_t i = 0; i < a->nodes.count; i++) {
		const fk_node *x = a->nodes.at[i], *y = b->nodes.at[i];
		bool same = x->after.count == y->after.count;
		for (size_t j = 0; same && j < x->after.count; j++) {
			same = fk_nodes_index(a->nodes, x->after.at[j]) == fk_nodes_index(b->nodes, y->after.at[j]);
		}
		if (!same) return FK_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
		if (x->type != y->type) return FK_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
		if (x->child) FK_TRY(fk_graph_mismatch(x->child, y->child));
	}
	return 0;
}

void fk_graph_assign(fk_graph *to, const fk_graph *from) {
	for (size_t i = 0; i < to->nodes.count; i++) {
		fk_node *node = to->nodes.at[i];
		fk_op_free(node->op);
		node->op = fk_op_copy(from->nodes.at[i]->op);
		if (node->child) fk_graph_assign(node->child, from->nodes.at[i]->child);
	}
}

static fk_result cuGraphExecUpdate_v2(fk_handle handle, fk_handle graph_handle, fk_update_result *info) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_exec, exec, exec_kind, handle);
	FK_OWN(fk_graph, graph, fk_graph_kind, graph_handle);
	FK_REQUIRE(info);
	*info = (fk_update_result){.result = fk_graph_mismatch(exec->graph, graph)};
	if (info->result) return FK_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
	fk_graph_assign(exec->graph, graph);
	return 0;
}

const fk_part fk_graph_exec_part = {FK_SYMBOLS(
	FK_SINCE(12000, cuGraphInstantiateWithParams),
	FK_ALWAYS(cuGraphExecDestroy),
	FK_SINCE(12000, cuGraphExecGetFlags),
	FK_ALWAYS(cuGraphLaunch),
	FK_ALWAYS(cuGraphUpload),
	FK_ALWAYS(cuGraphNodeSetEnabled),
	FK_ALWAYS(cuGraphNodeGetEnabled),
	FK_SINCE(12000, cuGraphExecUpdate_v2)
)};
