//go:build linux || windows

// A binary heap of streams: no entry's key is less than its parent's.
#include "internal.h"

void fk_agenda_add(fk_agenda *agenda, int64_t key, fk_stream *stream) {
	fk_agenda_entry entry = {key, stream};
	size_t hole = agenda->count;
	FK_APPEND(*agenda, entry);
	while (hole && agenda->at[(hole - 1) / 2].key > key) {
		agenda->at[hole] = agenda->at[(hole - 1) / 2];
		hole = (hole - 1) / 2;
	}
	agenda->at[hole] = entry;
}

fk_stream *fk_agenda_take(fk_agenda *agenda, size_t hole) {
	fk_stream *taken = agenda->at[hole].stream;
	agenda->count--;
	fk_agenda_entry last = agenda->at[agenda->count];
	for (size_t child = 2 * hole + 1; child < agenda->count; child = 2 * hole + 1) {
		if (child + 1 < agenda->count && agenda->at[child + 1].key < agenda->at[child].key) child++;
		if (agenda->at[child].key >= last.key) break;
		agenda->at[hole] = agenda->at[child];
		hole = child;
	}
	agenda->at[hole] = last;
	return taken;
}
