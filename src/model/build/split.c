#include "model/build/split.h"

#include <string.h>

#define SIZE_KEY 3
#define BUCKET_COUNT 256
#define BLOCK_SIZE 128
#define NORMAL_SAMPLE_COUNT 32
/* Of unit normals along their principal axis. The two sides of a wall have 1; a tube has 0.5, and
 * draws faster unsplit. */
#define MIN_NORMAL_VARIANCE 0.6

struct range {
	int key;
	int32_t low, extent;
};

BC_INLINE void swap_references(struct bc_split_reference *a, struct bc_split_reference *b)
{
	struct bc_split_reference first = *a;
	*a = *b;
	*b = first;
}

static struct range find_widest_range(const struct bc_split_reference *references, uint32_t count)
{
	/* Loading the whole struct lets the compiler use one vector. */
	int16_t low[8], high[8];
	memcpy(low, references, sizeof low);
	memcpy(high, references, sizeof high);
#pragma GCC unroll 4
	for (uint32_t i = 1; i < count; i++) {
		int16_t keys[8];
		memcpy(keys, &references[i], sizeof keys);
		for (int k = 0; k < 8; k++) {
			low[k] = (int16_t)BC_MIN(low[k], keys[k]);
			high[k] = (int16_t)BC_MAX(high[k], keys[k]);
		}
	}
	int widest = 0;
	for (int k = 1; k < 3; k++)
		if (high[k] - low[k] > high[widest] - low[widest])
			widest = k;
	int32_t sizes = 2 * (high[SIZE_KEY] - low[SIZE_KEY]);
	if (sizes > high[widest] - low[widest] && sizes > (BC_TILE_SIDE >> BC_KEY_SHIFT) / 2)
		widest = SIZE_KEY;
	return (struct range){ widest, low[widest], high[widest] - low[widest] };
}

/* The front range takes the keys below low, and ties of those from low to below high. */
struct threshold {
	int key;
	int32_t low, high;
	uint32_t ties;
};

/* One side of a partition, and the misplaced references in its current block. */
struct side {
	struct bc_split_reference *next, *end, *block;
	uint32_t first, count;
	uint8_t misplaced[BLOCK_SIZE];
};

/* Storing every index but counting only the misplaced ones avoids a branch (BlockQuicksort). */
BC_INLINE bool find_misplaced(struct side *side, struct threshold *threshold, bool in_front)
{
	const struct threshold at = *threshold;
	while (side->first == side->count && side->next < side->end) {
		const struct bc_split_reference *block = side->block = side->next;
		uint32_t size = (uint32_t)BC_MIN(side->end - block, BLOCK_SIZE), found = 0;
#pragma GCC unroll 4
		for (uint32_t i = 0; i < size; i++) {
			int32_t above = block[i].keys[at.key] - at.low;
			bool belongs_in_front = above < 0;
			if (__builtin_expect((uint32_t)above < (uint32_t)(at.high - at.low), 0)) {
				belongs_in_front = threshold->ties;
				threshold->ties -= belongs_in_front;
			}
			side->misplaced[found] = (uint8_t)i;
			found += belongs_in_front != in_front;
		}
		side->next += size;
		side->first = 0;
		side->count = found;
	}
	return side->first < side->count;
}

static uint32_t partition_references(struct bc_split_reference *references, uint32_t count,
				     uint32_t front_count, struct threshold threshold)
{
	struct side front = { .next = references, .end = references + front_count };
	struct side back = { .next = references + front_count, .end = references + count };
	while (find_misplaced(&front, &threshold, true) &&
	       find_misplaced(&back, &threshold, false)) {
		uint32_t swaps = BC_MIN(front.count - front.first, back.count - back.first);
		for (uint32_t i = 0; i < swaps; i++)
			swap_references(&front.block[front.misplaced[front.first + i]],
					&back.block[back.misplaced[back.first + i]]);
		front.first += swaps;
		back.first += swaps;
	}
	return front_count;
}

/* Radix selection of the front_count lowest keys. Those in the boundary's bucket are taken in any
 * order, if they are few. */
static uint32_t select_lowest(struct bc_split_reference *references, uint32_t count,
			      struct range range, uint32_t front_count)
{
	for (uint32_t ties = front_count;;) {
		int shift = 0;
		while (range.extent >> shift >= BUCKET_COUNT)
			shift++;
		uint32_t counts[BUCKET_COUNT + 1] = {}, bucket = 0;
#pragma GCC unroll 4
		for (uint32_t i = 0; i < count; i++) {
			uint32_t at =
				(uint32_t)(references[i].keys[range.key] - range.low) >> shift;
			counts[BC_MIN(at, BUCKET_COUNT)]++;
		}
		for (; counts[bucket] < ties; bucket++)
			ties -= counts[bucket];
		range.low += (int32_t)(bucket << shift);
		range.extent = (1 << shift) - 1;
		if (!shift || counts[bucket] <= count / 32)
			return partition_references(
				references, count, front_count,
				(struct threshold){ range.key, range.low,
						    range.low + range.extent + 1, ties });
	}
}

static uint32_t select_below_middle(struct bc_split_reference *references, uint32_t count,
				    struct range range)
{
	int32_t middle = range.low + (range.extent + 1) / 2;
	uint32_t below = 0;
	for (uint32_t i = 0; i < count; i++)
		below += references[i].keys[range.key] < middle;
	return partition_references(references, count, below,
				    (struct threshold){ range.key, middle, middle, 0 });
}

uint32_t bc_split_at_middle(struct bc_split_reference *references, uint32_t count)
{
	return select_below_middle(references, count, find_widest_range(references, count));
}

uint32_t bc_split_at_median(struct bc_split_reference *references, uint32_t count, uint32_t unit)
{
	struct range range = find_widest_range(references, count);
	if (range.key == SIZE_KEY)
		return select_below_middle(references, count, range);
	return select_lowest(references, count, range, BC_DIVIDE_UP(count, unit) / 2 * unit);
}

int32_t bc_measure_spread(const struct bc_split_reference *references, uint32_t count)
{
	return find_widest_range(references, count).extent;
}

uint32_t bc_splitter_next(struct bc_splitter *splitter, struct bc_split_reference **range_start)
{
	*range_start = splitter->references + splitter->at;
	while (splitter->depth) {
		uint32_t count = splitter->ends[splitter->depth - 1] - splitter->at;
		if (count <= splitter->unit) {
			splitter->at = splitter->ends[--splitter->depth];
			return count;
		}
		splitter->ends[splitter->depth++] =
			splitter->at + bc_split_at_median(*range_start, count, splitter->unit);
	}
	return 0;
}

/* The principal axis of a sample of the normals, or 0 if their variance is small. */
static uint32_t find_principal_axis(const struct bc_split_reference *references, uint32_t count)
{
	const double min_variance =
		MIN_NORMAL_VARIANCE * BC_NORMAL_ONE * BC_NORMAL_ONE * NORMAL_SAMPLE_COUNT;
	struct bc_vector samples[NORMAL_SAMPLE_COUNT], mean = {}, axis = {};
	for (uint32_t i = 0; i < NORMAL_SAMPLE_COUNT; i++) {
		/* Golden-ratio steps follow no period of the mesh. */
		samples[i] =
			bc_normal_unpack(references[(i * 40503 & 0xffff) * count >> 16].normal);
		mean = bc_vector_add(mean, bc_vector_scale(samples[i], 1.0 / NORMAL_SAMPLE_COUNT));
	}
	double total = 0;
	for (int i = 0; i < NORMAL_SAMPLE_COUNT; i++) {
		samples[i] = bc_vector_add(samples[i], bc_vector_scale(mean, -1));
		total += bc_vector_dot(samples[i], samples[i]);
		if (bc_vector_dot(samples[i], samples[i]) > bc_vector_dot(axis, axis))
			axis = samples[i];
	}
	if (total < min_variance)
		return 0;
	for (int round = 0; round < 3; round++) {
		struct bc_vector unit = bc_vector_scale(axis, 1 / bc_vector_length(axis));
		axis = (struct bc_vector){};
		for (int i = 0; i < NORMAL_SAMPLE_COUNT; i++)
			axis = bc_vector_add(
				axis, bc_vector_scale(samples[i], bc_vector_dot(samples[i], unit)));
	}
	return bc_vector_length(axis) < min_variance ? 0 : bc_normal_from_vector(axis);
}

uint32_t bc_split_by_normal(struct bc_split_reference *references, uint32_t count, uint32_t unit)
{
	uint32_t axis = find_principal_axis(references, count);
	if (!axis)
		return bc_split_at_median(references, count, unit);
	uint32_t front = 0;
	for (uint32_t i = 0; i < count; i++) {
		bool belongs_in_front = bc_normal_dot(references[i].normal, axis) > 0;
		swap_references(&references[i], &references[front]);
		front += belongs_in_front;
	}
	return front >= unit / 2 && count - front >= unit / 2
		       ? front
		       : bc_split_at_median(references, count, unit);
}
