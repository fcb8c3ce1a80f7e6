// Graphs. A node keeps an op, and a launch queues copies of them on one stream. A graph keeps
// nothing alive, so launching one whose memory, module or event has gone is a violation.
#ifndef FK_GRAPH_H
#define FK_GRAPH_H

#include "abi_graph.h"
#include "module.h"

typedef struct fk_node fk_node;

typedef struct {
	fk_object object;
	fk_nodes nodes;
} fk_graph;

struct fk_node {
	fk_object object;
	fk_graph *graph;
	int type;
	fk_op *op;             // or NULL
	fk_graph *child;       // or NULL
	fk_region *allocation; // that it allocates or frees
	fk_nodes after;
	const fk_node *origin; // that it is a copy of
	bool disabled;
};

extern const fk_kind fk_graph_kind, fk_node_kind;

// graph.c

fk_graph *fk_graph_new(void);
fk_graph *fk_graph_copy(const fk_graph *graph); // which the caller of the driver does not owe
fk_node *fk_node_new(fk_graph *graph, int type);
fk_node *fk_node_copied_from(const fk_graph *graph, const fk_node *origin); // bodies included; or NULL
size_t fk_nodes_index(fk_nodes nodes, const fk_node *node);                 // nodes.count if it is not there
void fk_nodes_merge(fk_nodes *into, fk_nodes from);

// graph_exec.c

fk_result fk_exec_node(fk_node **node, fk_handle exec, fk_handle original);
int fk_graph_mismatch(const fk_graph *a, const fk_graph *b); // an update's result
void fk_graph_assign(fk_graph *to, const fk_graph *from);    // which must match

// launch.c

typedef struct {
	fk_op op;
	const fk_function *function;
	fk_launch record;
	fk_result fault; // that it causes
	bool prints;
	unsigned char args[];
} fk_launch_op;

fk_result fk_launch_op_new(fk_op **op, const fk_launch_config *config, bool cooperative, fk_handle function, void **params, const uintptr_t *extra);

#endif
