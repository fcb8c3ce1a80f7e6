//go:build linux || windows

// The live regions, by address. This is a treap: a search tree by base, and a heap by a scramble
// of the handle, which keeps it shallow although addresses only rise.
#include "internal.h"

static fk_region *root;

static uint64_t priority(const fk_region *region) { return fk_scramble(region->object.handle); }

// link_to returns where the search for a region meets it, or meets the subtree that belongs below it.
static fk_region **link_to(const fk_region *region) {
	fk_region **link = &root;
	while (*link && priority(*link) > priority(region)) {
		link = region->object.base < (*link)->object.base ? &(*link)->lower : &(*link)->higher;
	}
	return link;
}

void fk_index_add(fk_region *region) {
	fk_region **link = link_to(region), *rest = *link;
	fk_region **lower = &region->lower, **higher = &region->higher;
	*link = region;
	while (rest) {
		if (rest->object.base < region->object.base) {
			*lower = rest;
			lower = &rest->higher;
			rest = rest->higher;
		} else {
			*higher = rest;
			higher = &rest->lower;
			rest = rest->lower;
		}
	}
	*lower = *higher = NULL;
}

void fk_index_remove(fk_region *region) {
	fk_region **link = link_to(region), *lower = region->lower, *higher = region->higher;
	while (lower && higher) {
		if (priority(lower) > priority(higher)) {
			*link = lower;
			link = &lower->higher;
			lower = lower->higher;
		} else {
			*link = higher;
			link = &higher->lower;
			higher = higher->lower;
		}
	}
	*link = lower ? lower : higher;
}

fk_region *fk_index_floor(fk_address address) {
	fk_region *found = NULL;
	for (fk_region *at = root; at; at = at->object.base <= address ? at->higher : at->lower) {
		if (at->object.base <= address) found = at;
	}
	return found;
}
