/* A first-in, first-out queue of nodes that are embedded in their owners. All zeros is empty. */
#ifndef WN_BASE_QUEUE_H
#define WN_BASE_QUEUE_H

#include <stddef.h>

typedef struct wn_node {
    struct wn_node *next;
} wn_node_t;

typedef struct {
    wn_node_t *head;
    wn_node_t *tail; /* meaningless while head is NULL */
} wn_queue_t;

static inline void wn_queue_push(wn_queue_t *queue, wn_node_t *node)
{
    node->next = NULL;
    if (queue->head == NULL) {
        queue->head = node;
    } else {
        queue->tail->next = node;
    }
    queue->tail = node;
}

/* The oldest node, or NULL. */
static inline wn_node_t *wn_queue_pop(wn_queue_t *queue)
{
    wn_node_t *node = queue->head;

    if (node != NULL) {
        queue->head = node->next;
    }
    return node;
}

/* Moves all of @more to the end of @queue. */
static inline void wn_queue_splice(wn_queue_t *queue, wn_queue_t *more)
{
    if (more->head == NULL) {
        return;
    }
    *(queue->head == NULL ? &queue->head : &queue->tail->next) = more->head;
    queue->tail = more->tail;
    more->head = NULL;
}

/* Empties @queue into the one returned. */
static inline wn_queue_t wn_queue_take(wn_queue_t *queue)
{
    wn_queue_t all = *queue;

    queue->head = NULL;
    return all;
}

#endif
