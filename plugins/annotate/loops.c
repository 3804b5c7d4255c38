/* Finds the loops of a listing in its control-flow graph. A jump backwards does not make one:
 * compilers put rare paths at a function's end, from where they jump back.
 *
 * In a depth-first search, an edge to a node that is still open closes a loop, whose head is that
 * node. The loop is every node below the head from which such an edge can be reached. */
#include "plugins/annotate/listing.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/text.h>

#include <string.h>

#define NONE UINT32_MAX

struct edge {
    uint32_t from, to;
    uint32_t next_out, next_in; /* the next edge with the same `from`, and with the same `to` */
};

/* One for each instruction. */
struct node {
    uint32_t first_out, first_in;
    uint32_t entered, left; /* the search's clock, from 1 */
    uint32_t in_loop_of;    /* the head of the last loop that it was found in */
};

struct graph {
    struct node *nodes;
    struct edge *edges;
    uint32_t *pending; /* room for every node */
    size_t edge_count, edge_capacity;
    uint32_t clock;
};

static void add_edge(struct graph *graph, size_t from, size_t to)
{
    GROW(graph->edges, graph->edge_capacity, graph->edge_count + 1);
    graph->edges[graph->edge_count] = (struct edge){
        (uint32_t)from, (uint32_t)to, graph->nodes[from].first_out, graph->nodes[to].first_in};
    graph->nodes[from].first_out = graph->nodes[to].first_in = (uint32_t)graph->edge_count++;
}

static bool is_followed(const struct listing *listing, size_t i)
{
    return i + 1 < listing->count && listing->items[i + 1].address == listing->items[i].end;
}

static bool is_padding(const struct instruction *instruction)
{
    return instruction->flow == FLOW_ON &&
           (strstr(instruction->text, "nop") || same(instruction->text, "int3"));
}

/* The cases of a switch are the code to which nothing else leads. Padding may stand before one, or
 * before a place that is only jumped to. */
static void add_cases(struct graph *graph, const struct listing *listing, size_t computed_jump)
{
    for (size_t i = 1; i < listing->count; i++) {
        if (graph->nodes[i].first_in != NONE || !is_followed(listing, i - 1))
            continue;
        size_t start = i;
        while (is_padding(&listing->items[start]) && is_followed(listing, start))
            start++;
        uint32_t edge = graph->nodes[start].first_in;
        if (start == i || graph->edges[edge].next_in == NONE)
            add_edge(graph, computed_jump, start);
    }
}

static void add_edges(struct graph *graph, const struct listing *listing)
{
    size_t computed_jumps = 0, computed_jump = 0;
    for (size_t i = 0; i < listing->count; i++) {
        enum flow flow = listing->items[i].flow;
        const struct instruction *target = listing_find(listing, listing->items[i].target);
        if (target && (flow == FLOW_BRANCH || flow == FLOW_JUMP))
            add_edge(graph, i, (size_t)(target - listing->items));
        if (is_followed(listing, i) && (flow == FLOW_ON || flow == FLOW_BRANCH))
            add_edge(graph, i, i + 1);
        if (flow == FLOW_COMPUTED) {
            computed_jumps++;
            computed_jump = i;
        }
    }
    /* With several computed jumps, a case could be tied to the wrong one and make a false loop. */
    if (computed_jumps == 1)
        add_cases(graph, listing, computed_jump);
}

/* Uses up the nodes' lists of outgoing edges. */
static void search(struct graph *graph, uint32_t root)
{
    size_t depth = 0;
    graph->pending[depth++] = root;
    graph->nodes[root].entered = ++graph->clock;
    while (depth) {
        struct node *node = &graph->nodes[graph->pending[depth - 1]];
        if (node->first_out == NONE) {
            node->left = ++graph->clock;
            depth--;
            continue;
        }
        const struct edge *edge = &graph->edges[node->first_out];
        node->first_out = edge->next_out;
        if (!graph->nodes[edge->to].entered) {
            graph->nodes[edge->to].entered = ++graph->clock;
            graph->pending[depth++] = edge->to;
        }
    }
}

static bool is_below(const struct node *node, const struct node *head)
{
    return node->entered >= head->entered && node->left <= head->left;
}

/* Walks backwards from the head. The walk comes back to the head only if there is a loop. */
static void mark_loop(struct graph *graph, struct listing *listing, uint32_t head)
{
    size_t count = 0;
    uint32_t first = head;
    bool is_loop = false;
    graph->pending[count++] = head;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t edge = graph->nodes[graph->pending[i]].first_in; edge != NONE;
             edge = graph->edges[edge].next_in) {
            uint32_t from = graph->edges[edge].from;
            struct node *node = &graph->nodes[from];
            if (!is_below(node, &graph->nodes[head]) || node->in_loop_of == head)
                continue;
            is_loop = true;
            node->in_loop_of = head;
            if (from != head)
                graph->pending[count++] = from;
            first = from < first ? from : first;
        }
    }
    if (!is_loop)
        return;
    listing->items[first].starts_loop = true;
    for (size_t i = 0; i < count; i++)
        listing->items[graph->pending[i]].loop_depth++;
}

/* The start of the largest piece: a function's rare paths may be a piece of their own, before it.
 */
static uint32_t find_entry(const struct listing *listing)
{
    size_t entry = 0, most = 0;
    for (size_t first = 0, i = 0; i < listing->count; i++) {
        if (i + 1 - first > most) {
            most = i + 1 - first;
            entry = first;
        }
        if (!is_followed(listing, i))
            first = i + 1;
    }
    return (uint32_t)entry;
}

void listing_mark_loops(struct listing *listing)
{
    size_t nodes = listing->count;
    struct graph graph = {.nodes = xcalloc(nodes, sizeof *graph.nodes),
                          .pending = xcalloc(nodes, sizeof *graph.pending)};
    GROW(graph.edges, graph.edge_capacity, nodes);
    for (size_t i = 0; i < nodes; i++)
        graph.nodes[i] = (struct node){.first_out = NONE, .first_in = NONE, .in_loop_of = NONE};
    add_edges(&graph, listing);
    search(&graph, find_entry(listing));
    for (uint32_t i = 0; i < nodes; i++)
        if (!graph.nodes[i].entered)
            search(&graph, i);
    for (uint32_t i = 0; i < nodes; i++)
        mark_loop(&graph, listing, i);
    free(graph.nodes);
    free(graph.edges);
    free(graph.pending);
}
