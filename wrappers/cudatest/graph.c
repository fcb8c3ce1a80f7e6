//go:build linux || windows

// Graphs, and the edges between their nodes.
#include "graph.h"

static void retire_node(fk_object *object) {
	fk_node *node = (fk_node *)object;
	fk_op_free(node->op);
	FK_CLEAR(node->after);
	if (node->child) fk_retire(&node->child->object);
}

static void retire_graph(fk_object *object) {
	fk_graph *graph = (fk_graph *)object;
	for (size_t i = 0; i < graph->nodes.count; i++) fk_retire(&graph->nodes.at[i]->object);
	FK_CLEAR(graph->nodes);
}

const fk_kind fk_graph_kind = {.name = "graph", .retire = retire_graph};
const fk_kind fk_node_kind = {.name = "graph node", .retire = retire_node};

fk_graph *fk_graph_new(void) { return fk_new(&fk_graph_kind, sizeof(fk_graph), fk_current()); }

fk_node *fk_node_new(fk_graph *graph, int type) {
	fk_node *node = fk_new(&fk_node_kind, sizeof *node, graph->object.context);
	node->object.owed = false;
	node->graph = graph;
	node->type = type;
	FK_APPEND(graph->nodes, node);
	return node;
}

size_t fk_nodes_index(fk_nodes nodes, const fk_node *node) {
	size_t i = 0;
	while (i < nodes.count && nodes.at[i] != node) i++;
	return i;
}

void fk_nodes_merge(fk_nodes *into, fk_nodes from) {
	for (size_t i = 0; i < from.count; i++) {
		if (fk_nodes_index(*into, from.at[i]) == into->count) FK_APPEND(*into, from.at[i]);
	}
}

static bool remove_from(fk_nodes *nodes, const fk_node *node) {
	size_t at = fk_nodes_index(*nodes, node);
	if (at == nodes->count) return false;
	memmove(&nodes->at[at], &nodes->at[at + 1], (--nodes->count - at) * sizeof *nodes->at);
	return true;
}

fk_graph *fk_graph_copy(const fk_graph *graph) {
	fk_graph *copy = fk_graph_new();
	copy->object.owed = false;
	for (size_t i = 0; i < graph->nodes.count; i++) {
		const fk_node *from = graph->nodes.at[i];
		fk_node *node = fk_node_new(copy, from->type);
		node->op = fk_op_copy(from->op);
		node->child = from->child ? fk_graph_copy(from->child) : NULL;
		node->allocation = from->allocation;
		node->origin = from;
	}
	for (size_t i = 0; i < graph->nodes.count; i++) {
		fk_nodes after = graph->nodes.at[i]->after;
		for (size_t j = 0; j < after.count; j++) {
			FK_APPEND(copy->nodes.at[i]->after, copy->nodes.at[fk_nodes_index(graph->nodes, after.at[j])]);
		}
	}
	return copy;
}

fk_node *fk_node_copied_from(const fk_graph *graph, const fk_node *origin) {
	for (size_t i = 0; i < graph->nodes.count; i++) {
		fk_node *node = graph->nodes.at[i];
		if (node->origin == origin) return node;
		if (node->child && (node = fk_node_copied_from(node->child, origin))) return node;
	}
	return NULL;
}

static fk_result cuGraphCreate(fk_handle *handle, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(handle && flags == 0);
	*handle = fk_graph_new()->object.handle;
	return 0;
}

static fk_result cuGraphDestroy(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	if (!graph->object.owed) return fk_violate(FK_ERROR_INVALID_VALUE, "the graph belongs to a node");
	fk_retire(&graph->object);
	return 0;
}

static fk_result cuGraphClone(fk_handle *out, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	FK_REQUIRE(out);
	fk_graph *copy = fk_graph_copy(graph);
	copy->object.owed = true;
	*out = copy->object.handle;
	return 0;
}

static fk_result cuGraphNodeFindInClone(fk_handle *out, fk_handle node_handle, fk_handle clone_handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_node, original, fk_node_kind, node_handle);
	FK_OWN(fk_graph, clone, fk_graph_kind, clone_handle);
	const fk_node *node = fk_node_copied_from(clone, original);
	FK_REQUIRE(out && node);
	*out = node->object.handle;
	return 0;
}

static fk_result cuGraphDestroyNode(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_node, node, fk_node_kind, handle);
	fk_nodes *nodes = &node->graph->nodes;
	remove_from(nodes, node);
	for (size_t i = 0; i < nodes->count; i++) remove_from(&nodes->at[i]->after, node);
	fk_retire(&node->object);
	return 0;
}

static fk_result cuGraphNodeGetType(fk_handle handle, int *type) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_node, node, fk_node_kind, handle);
	FK_REQUIRE(type);
	*type = node->type;
	return 0;
}

static fk_result cuGraphChildGraphNodeGetGraph(fk_handle handle, fk_handle *out) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_node, node, fk_node_kind, handle);
	FK_REQUIRE(out && node->child);
	*out = node->child->object.handle;
	return 0;
}

// report fills up to *count handles, or with none only counts. It frees the list.
static fk_result report(fk_nodes found, fk_handle *out, size_t *count) {
	for (size_t i = 0; out && count && i < *count; i++) out[i] = i < found.count ? found.at[i]->object.handle : 0;
	if (count && (!out || found.count < *count)) *count = found.count;
	FK_CLEAR(found);
	return count ? 0 : FK_ERROR_INVALID_VALUE;
}

static fk_result report_nodes(fk_handle handle, bool only_roots, fk_handle *out, size_t *count) {
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	fk_nodes found = {0};
	for (size_t i = 0; i < graph->nodes.count; i++) {
		if (!only_roots || !graph->nodes.at[i]->after.count) FK_APPEND(found, graph->nodes.at[i]);
	}
	return report(found, out, count);
}

static fk_result cuGraphGetNodes(fk_handle graph, fk_handle *out, size_t *count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return report_nodes(graph, false, out, count);
}

static fk_result cuGraphGetRootNodes(fk_handle graph, fk_handle *out, size_t *count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return report_nodes(graph, true, out, count);
}

static fk_result cuGraphGetEdges(fk_handle handle, fk_handle *from, fk_handle *to, size_t *count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	FK_REQUIRE(count && !from == !to);
	fk_nodes starts = {0}, ends = {0};
	for (size_t i = 0; i < graph->nodes.count; i++) {
		fk_node *node = graph->nodes.at[i];
		for (size_t j = 0; j < node->after.count; j++) {
			FK_APPEND(starts, node->after.at[j]);
			FK_APPEND(ends, node);
		}
	}
	report(starts, from, &(size_t){*count});
	return report(ends, to, count);
}

static fk_result cuGraphNodeGetDependencies(fk_handle handle, fk_handle *out, size_t *count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_node, node, fk_node_kind, handle);
	fk_nodes found = {0};
	for (size_t i = 0; i < node->after.count; i++) FK_APPEND(found, node->after.at[i]);
	return report(found, out, count);
}

static fk_result cuGraphNodeGetDependentNodes(fk_handle handle, fk_handle *out, size_t *count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_node, node, fk_node_kind, handle);
	fk_nodes found = {0};
	for (size_t i = 0; i < node->graph->nodes.count; i++) {
		fk_node *other = node->graph->nodes.at[i];
		if (fk_nodes_index(other->after, node) < other->after.count) FK_APPEND(found, other);
	}
	return report(found, out, count);
}

static fk_result edit(fk_handle handle, const fk_handle *from, const fk_handle *to, size_t count, bool add) {
	FK_OWN(fk_graph, graph, fk_graph_kind, handle);
	for (size_t i = 0; i < count; i++) {
		FK_OWN(fk_node, start, fk_node_kind, from[i]);
		FK_OWN(fk_node, end, fk_node_kind, to[i]);
		FK_REQUIRE(start->graph == graph && end->graph == graph && start != end);
		FK_REQUIRE(add ? fk_nodes_index(end->after, start) == end->after.count : remove_from(&end->after, start));
		if (add) FK_APPEND(end->after, start);
	}
	return 0;
}

static fk_result cuGraphAddDependencies(fk_handle graph, const fk_handle *from, const fk_handle *to, size_t count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return edit(graph, from, to, count, true);
}

static fk_result cuGraphRemoveDependencies(fk_handle graph, const fk_handle *from, const fk_handle *to, size_t count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return edit(graph, from, to, count, false);
}

const fk_part fk_graph_part = {FK_SYMBOLS(
	FK_ALWAYS(cuGraphCreate),
	FK_ALWAYS(cuGraphDestroy),
	FK_ALWAYS(cuGraphClone),
	FK_ALWAYS(cuGraphNodeFindInClone),
	FK_ALWAYS(cuGraphDestroyNode),
	FK_ALWAYS(cuGraphNodeGetType),
	FK_ALWAYS(cuGraphChildGraphNodeGetGraph),
	FK_ALWAYS(cuGraphGetNodes),
	FK_ALWAYS(cuGraphGetRootNodes),
	FK_ALWAYS(cuGraphGetEdges),
	FK_ALWAYS(cuGraphNodeGetDependencies),
	FK_ALWAYS(cuGraphNodeGetDependentNodes),
	FK_ALWAYS(cuGraphAddDependencies),
	FK_ALWAYS(cuGraphRemoveDependencies)
)};
