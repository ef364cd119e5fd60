/* Merges coincident positions into vertices. Threads share one hash table, in which each slot keeps
 * the lowest index of its position. So the result depends neither on timing nor on the hash seed,
 * which varies between runs so that no file can force collisions. */
#include "model/build/build.h"

#include <string.h>

/* Slots are prefetched in batches, so that their cache misses overlap. */
#define PREFETCH_BATCH 64u
/* A slot's remaining bits hold part of the hash, which avoids most comparisons. */
#define POSITION_MASK ((1u << 27) - 1)
static_assert(BC_MAX_ELEMENTS < POSITION_MASK, "a slot holds any position");

struct weld {
	struct bc_build *build;
	atomic_uint *slots; /* a position + 1 under some bits of its hash, or 0 */
	uint32_t slot_count;
	uint64_t seed;
	uint32_t *unique_counts; /* for each chunk: its unique positions, then their prefix sum */
	struct bc_position *compacted;
};

BC_INLINE uint32_t hash_position(const struct weld *weld, const struct bc_position *position,
				 uint64_t key)
{
	uint64_t hash = ((uint64_t)(uint32_t)position->xyz[0] << 32 | (uint32_t)position->xyz[1]) ^
			(weld->seed + key);
	hash *= 0x9e3779b97f4a7c15u;
	return (uint32_t)((hash ^ hash >> 32 ^ (uint32_t)position->xyz[2]) * 0xd6e8feb86659fd93u >>
			  32);
}

BC_INLINE uint32_t get_home_slot(const struct weld *weld, uint32_t hash)
{
	return (uint32_t)((uint64_t)hash * weld->slot_count >> 32);
}

/* Returns the slot of the position's value. */
BC_INLINE uint32_t insert_position(const struct weld *weld, const struct bc_position *positions,
				   uint32_t position, uint32_t hash)
{
	const uint64_t *keys = weld->build->deformation_keys;
	uint32_t entry = hash * (POSITION_MASK + 1) + position + 1;
	for (uint32_t slot = get_home_slot(weld, hash);;) {
		unsigned occupant = atomic_load_explicit(&weld->slots[slot], memory_order_relaxed);
		if (occupant && ((occupant ^ entry) > POSITION_MASK ||
				 memcmp(&positions[(occupant & POSITION_MASK) - 1],
					&positions[position], sizeof *positions) != 0 ||
				 (keys && keys[(occupant & POSITION_MASK) - 1] != keys[position])))
			slot = slot + 1 == weld->slot_count ? 0 : slot + 1;
		else if ((occupant && occupant < entry) ||
			 atomic_compare_exchange_weak_explicit(&weld->slots[slot], &occupant, entry,
							       memory_order_relaxed,
							       memory_order_relaxed))
			return slot;
	}
}

static void find_slots(void *context, uint32_t first, uint32_t end, [[maybe_unused]] int worker)
{
	const struct weld weld = *(struct weld *)context;
	const struct bc_position *positions = weld.build->positions;
	const atomic_uchar *drawn = weld.build->drawn;
	const uint64_t *keys = weld.build->deformation_keys;
	uint32_t *welded = weld.build->welded;
	for (; first < end; first += PREFETCH_BATCH) {
		uint32_t stop = BC_MIN(first + PREFETCH_BATCH, end);
		for (uint32_t i = first; i < stop; i++) {
			welded[i] = hash_position(&weld, &positions[i], keys ? keys[i] : 0);
			__builtin_prefetch(&weld.slots[get_home_slot(&weld, welded[i])]);
		}
		for (uint32_t i = first; i < stop; i++)
			welded[i] = atomic_load_explicit(&drawn[i], memory_order_relaxed)
					    ? insert_position(&weld, positions, i, welded[i])
					    : BC_NONE;
	}
}

static void find_representatives(void *context, uint32_t first, uint32_t end,
				 [[maybe_unused]] int worker)
{
	const struct weld *weld = context;
	const atomic_uint *slots = weld->slots;
	uint32_t *welded = weld->build->welded, unique_count = 0;
	for (uint32_t i = first; i < end; i++) {
		if (welded[i] != BC_NONE)
			welded[i] = (atomic_load_explicit(&slots[welded[i]], memory_order_relaxed) &
				     POSITION_MASK) -
				    1;
		unique_count += welded[i] == i;
	}
	weld->unique_counts[first / BC_JOB_SIZE] = unique_count;
}

/* Moves each unique position to the compacted array, and leaves its new index behind. */
static void compact_chunk(void *context, uint32_t first, uint32_t end, [[maybe_unused]] int worker)
{
	const struct weld *weld = context;
	struct bc_position *positions = weld->build->positions;
	const uint32_t *welded = weld->build->welded;
	uint32_t next = weld->unique_counts[first / BC_JOB_SIZE];
	for (uint32_t i = first; i < end; i++)
		if (welded[i] == i) {
			weld->compacted[next] = positions[i];
			positions[i].xyz[0] = (int32_t)next++;
		}
}

static void renumber_chunk(void *context, uint32_t first, uint32_t end, [[maybe_unused]] int worker)
{
	const struct bc_build *build = context;
	for (uint32_t i = first; i < end; i++)
		if (build->welded[i] != BC_NONE)
			build->welded[i] = (uint32_t)build->positions[build->welded[i]].xyz[0];
}

/* Removes the duplicates from the array, unless they are few. */
static void compact_positions(struct weld *weld)
{
	struct bc_build *build = weld->build;
	uint32_t count = build->position_count, total = 0;
	for (uint32_t chunk = 0; chunk < BC_DIVIDE_UP(count, BC_JOB_SIZE); chunk++) {
		uint32_t unique_count = weld->unique_counts[chunk];
		weld->unique_counts[chunk] = total;
		total += unique_count;
	}
	if (total > count - count / 4)
		return;
	weld->compacted = bc_build_allocate(build, total, sizeof *weld->compacted);
	bc_build_run_chunks(build, compact_chunk, weld, count);
	bc_build_run_chunks(build, renumber_chunk, build, count);
	bc_block_free(build->positions);
	build->positions = weld->compacted;
	build->vertex_count = total;
}

void bc_build_weld(struct bc_build *build)
{
	uint32_t count = build->position_count;
	struct weld weld = { .build = build, .slot_count = count + count / 2 + 1 };
	if (build->deformable)
		bc_build_deformation_keys(build);
	weld.slots = bc_build_allocate(build, weld.slot_count, sizeof *weld.slots);
	weld.seed = (uintptr_t)weld.slots * 0x9e3779b97f4a7c15u;
	weld.unique_counts = bc_build_allocate(build, count / BC_JOB_SIZE + 1, sizeof(uint32_t));
	build->welded = bc_build_allocate(build, count, sizeof *build->welded);
	bc_build_run_chunks(build, find_slots, &weld, count);
	bc_build_run_chunks(build, find_representatives, &weld, count);
	bc_block_free(weld.slots);
	BC_BLOCK_RELEASE(build->drawn);
	if (bc_build_is_ok(build) && !build->deformable) /* deformation looks up by position */
		compact_positions(&weld);
	bc_block_free(weld.unique_counts);
}
