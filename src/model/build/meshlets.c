/* Sorts the primitives into categories that may share a meshlet, and splits each into regions that
 * threads partition independently. */
#include "model/build/batch.h"

#include <errno.h>
#include <stdlib.h>

#define REGION_BATCHES 8

/* With a material, the class makes a category. */
enum {
	OPEN_TRIANGLES,
	CLOSED_TRIANGLES,
	LINES,
	POINTS,
	CLASS_COUNT
};

struct region {
	uint32_t category, first, count;
	uint32_t first_half; /* the size of the first half of the latest split, or 0 */
	uint32_t first_staged, staged_count;
	int worker;
};

struct clustering {
	struct bc_build *build;
	struct bc_split_reference *references;
	uint32_t reference_count;
	struct bc_array regions;
	struct bc_staging_buffers *staged_meshlets; /* for each worker */
};

BC_INLINE uint32_t get_category(const struct bc_build *build, uint32_t primitive)
{
	uint32_t first = build->primitive_materials[primitive] * CLASS_COUNT;
	if (!(build->primitive_flags[primitive] & BC_IS_TRIANGLE))
		return first + (build->primitive_flags[primitive] == BC_IS_LINE ? LINES : POINTS);
	bool open = build->component_flags[build->corners[primitive][0]] & BC_COMPONENT_OPEN;
	return first + (open ? OPEN_TRIANGLES : CLOSED_TRIANGLES);
}

static struct bc_meshlet make_prototype(const struct bc_build *build, uint32_t category)
{
	static const uint8_t topologies[CLASS_COUNT] = { BC_TRIANGLES, BC_TRIANGLES, BC_LINES,
							 BC_POINTS };
	const struct bc_material *material = bc_build_get_material(build, category / CLASS_COUNT);
	struct bc_meshlet prototype = { .material = category / CLASS_COUNT,
					.topology = topologies[category % CLASS_COUNT] };
	prototype.deformable = build->deformable;
	if (build->mesh->has_dynamic_vertices && build->mesh->appended[BC_COLORS])
		prototype.flags |= BC_MESHLET_COLORS;
	if (category % CLASS_COUNT == CLOSED_TRIANGLES)
		prototype.flags |= BC_MESHLET_CLOSED;
	if (material->single_sided && prototype.topology == BC_TRIANGLES)
		prototype.flags |= BC_MESHLET_SINGLE_SIDED;
	unsigned uv_sets = bc_material_get_uv_sets(material);
	prototype.flags |=
		(uv_sets & 1 ? BC_MESHLET_UVS : 0) | (uv_sets & 2 ? BC_MESHLET_SECOND_UVS : 0);
	return prototype;
}

/* Consecutive primitives of one category. */
struct run {
	uint32_t category, first, count;
	uint32_t reference; /* the first one's index within the category */
};

/* The runs of each chunk of primitives. Real models have very few. */
struct sorting {
	struct clustering *clustering;
	struct bc_array *runs;
	uint32_t *starts; /* for each category, the index of its first reference */
};

static void find_runs(void *context, uint32_t first, uint32_t end, [[maybe_unused]] int worker)
{
	const struct sorting *sorting = context;
	struct bc_build *build = sorting->clustering->build;
	for (uint32_t i = first; i < end;) {
		if (!build->primitive_flags[i]) {
			i++;
			continue;
		}
		struct run *run =
			bc_build_append(build, &sorting->runs[first / BC_JOB_SIZE], 1, sizeof *run);
		if (!run)
			return;
		uint32_t category = get_category(build, i), start = i++;
		while (i < end && build->primitive_flags[i] && get_category(build, i) == category)
			i++;
		*run = (struct run){ category, start, i - start, 0 };
	}
}

/* Makes a region of each category, and gives each run its offset in it. */
static void assign_run_offsets(const struct sorting *sorting, uint32_t chunks)
{
	uint32_t *sizes = sorting->starts;
	struct clustering *clustering = sorting->clustering;
	struct bc_build *build = clustering->build;
	for (uint32_t chunk = 0; chunk < chunks; chunk++)
		for (size_t i = 0; i < sorting->runs[chunk].count; i++) {
			struct run *run = (struct run *)sorting->runs[chunk].data + i;
			run->reference = sizes[run->category];
			sizes[run->category] += run->count;
		}
	for (uint32_t category = 0; category < build->geometry->material_count * CLASS_COUNT;
	     category++) {
		uint32_t count = sizes[category];
		sizes[category] = clustering->reference_count;
		struct region *region =
			count ? bc_build_append(build, &clustering->regions, 1, sizeof *region)
			      : nullptr;
		if (region)
			*region = (struct region){ category, clustering->reference_count,
						   .count = count };
		clustering->reference_count += count;
	}
}

/* A primitive's center is that of its longest edge, which both halves of a quad share. */
BC_INLINE struct bc_split_reference make_reference(const struct bc_build *build, uint32_t primitive)
{
	const uint32_t *corners = build->corners[primitive];
	uint64_t longest = 0;
#pragma GCC unroll 3
	for (uint32_t k = 0; k < 3; k++) {
		const int32_t *a = build->positions[corners[k]].xyz,
			      *b = build->positions[corners[(k + 1) % 3]].xyz;
		int64_t x = (int64_t)a[0] - b[0], y = (int64_t)a[1] - b[1],
			z = (int64_t)a[2] - b[2];
		uint64_t length = ((uint64_t)(x * x + y * y + z * z) & ~(uint64_t)3) | k;
		longest = BC_MAX(longest, length);
	}
	uint32_t from = longest & 3;
	const int32_t *a = build->positions[corners[from]].xyz;
	const int32_t *b = build->positions[corners[bc_get_next_corner(from)]].xyz;
	struct bc_split_reference reference = {
		.normal = build->face_normals ? build->face_normals[primitive] : 0, .id = primitive
	};
	int32_t half_size = 0;
#pragma GCC unroll 3
	for (int k = 0; k < 3; k++) {
		int32_t half = abs((a[k] >> 1) - (b[k] >> 1));
		reference.keys[k] = bc_make_split_key((a[k] >> 1) + (b[k] >> 1));
		half_size = BC_MAX(half_size, half);
	}
	reference.keys[3] = bc_make_split_key(half_size);
	return reference;
}

static void make_references(void *context, size_t chunk, [[maybe_unused]] int worker)
{
	const struct sorting *sorting = context;
	const struct bc_build *build = sorting->clustering->build;
	for (size_t i = 0; i < sorting->runs[chunk].count; i++) {
		const struct run run = ((struct run *)sorting->runs[chunk].data)[i];
		struct bc_split_reference *references = sorting->clustering->references +
							sorting->starts[run.category] +
							run.reference;
		for (uint32_t k = 0; k < run.count; k++)
			references[k] = make_reference(build, run.first + k);
	}
}

static void sort_into_categories(struct clustering *clustering)
{
	struct bc_build *build = clustering->build;
	uint32_t chunks = BC_DIVIDE_UP(build->primitive_count, BC_JOB_SIZE);
	struct sorting sorting = {
		clustering,
		bc_build_allocate(build, chunks, sizeof *sorting.runs),
		bc_build_allocate(build, build->geometry->material_count,
				  CLASS_COUNT * sizeof *sorting.starts),
	};
	if (bc_build_run_chunks(build, find_runs, &sorting, build->primitive_count)) {
		BC_BLOCK_RELEASE(build->primitive_materials);
		assign_run_offsets(&sorting, chunks);
		clustering->references = bc_build_allocate(build, clustering->reference_count,
							   sizeof *clustering->references);
		bc_build_run(build, make_references, &sorting, chunks);
	}
	for (uint32_t chunk = 0; sorting.runs && chunk < chunks; chunk++)
		bc_array_finish(&sorting.runs[chunk]);
	bc_block_free(sorting.runs);
	bc_block_free(sorting.starts);
	BC_BLOCK_RELEASE(build->face_normals);
}

/* The largest multiple of a meshlet's capacity that fits a batch. */
static uint32_t get_batch_size(const struct bc_meshlet *prototype)
{
	return BC_BATCH_PRIMITIVES / bc_meshlet_get_capacity(prototype) *
	       bc_meshlet_get_capacity(prototype);
}

static void split_region(void *context, size_t index, [[maybe_unused]] int worker)
{
	const struct clustering *clustering = context;
	struct region *region = (struct region *)clustering->regions.data + index;
	if (region->count <= REGION_BATCHES * BC_BATCH_PRIMITIVES)
		return;
	struct bc_meshlet prototype = make_prototype(clustering->build, region->category);
	region->first_half = bc_split_at_median(clustering->references + region->first,
						region->count, get_batch_size(&prototype));
}

static void split_regions(struct clustering *clustering)
{
	struct bc_array *regions = &clustering->regions;
	for (size_t count = 0; count < regions->count;) {
		count = regions->count;
		if (!bc_build_run(clustering->build, split_region, clustering, count) ||
		    !bc_build_reserve(clustering->build, regions, 2 * count, sizeof(struct region)))
			return;
		struct region *all = regions->data;
		for (size_t i = 0; i < count; i++) {
			uint32_t half = all[i].first_half;
			if (!half)
				continue;
			all[regions->count++] =
				(struct region){ all[i].category, all[i].first + half,
						 .count = all[i].count - half };
			all[i].count = half;
			all[i].first_half = 0;
		}
	}
}

static void partition_region(void *context, size_t index, int worker)
{
	const struct clustering *clustering = context;
	struct bc_build *build = clustering->build;
	struct region *region = (struct region *)clustering->regions.data + index;
	struct bc_staging_buffers *out = &clustering->staged_meshlets[worker];
	struct bc_batch batch = { .build = build,
				  .prototype = make_prototype(build, region->category) };
	/* Enough for a thread's share of most meshes; untouched pages cost nothing. */
	size_t words = 8 * (size_t)clustering->reference_count /
		       (size_t)bc_workers_get_count(build->workers);
	if (!bc_build_reserve(build, &out->words, words, sizeof(uint32_t)))
		return;
	region->worker = worker;
	region->first_staged = (uint32_t)out->staged_meshlets.count;
	struct bc_splitter splitter;
	struct bc_split_reference *references;
	bc_splitter_init(&splitter, clustering->references + region->first, region->count,
			 get_batch_size(&batch.prototype));
	for (uint32_t count; (count = bc_splitter_next(&splitter, &references));)
		if (!bc_batch_partition(&batch, references, count, out)) {
			bc_build_fail(build, -ENOMEM, "out of memory");
			return;
		}
	region->staged_count = (uint32_t)out->staged_meshlets.count - region->first_staged;
}

/* Lists the staged meshlets by region, an order that is independent of the threads. */
static void assemble_staged_meshlets(const struct clustering *clustering)
{
	const struct region *regions = clustering->regions.data;
	uint32_t count = 0;
	for (size_t i = 0; i < clustering->regions.count; i++)
		count += regions[i].staged_count;
	struct bc_staged_reference *staged_references =
		bc_build_allocate(clustering->build, count, sizeof *staged_references);
	if (!staged_references)
		return;
	struct bc_staged_reference *staged_reference = staged_references;
	for (size_t i = 0; i < clustering->regions.count; i++) {
		const struct bc_staging_buffers *buffers =
			&clustering->staged_meshlets[regions[i].worker];
		const struct bc_staged_meshlet *staged =
			(struct bc_staged_meshlet *)buffers->staged_meshlets.data +
			regions[i].first_staged;
		for (uint32_t k = 0; k < regions[i].staged_count; k++, staged++)
			*staged_reference++ = (struct bc_staged_reference){
				staged, (uint32_t *)buffers->words.data + staged->meshlet.data
			};
	}
	bc_assemble_geometry(clustering->build, staged_references, count);
	bc_block_free(staged_references);
}

void bc_build_meshlets(struct bc_build *build)
{
	size_t workers = (size_t)bc_workers_get_count(build->workers);
	struct clustering clustering = { .build = build };
	clustering.staged_meshlets =
		bc_build_allocate(build, workers, sizeof *clustering.staged_meshlets);
	if (!clustering.staged_meshlets)
		return;
	sort_into_categories(&clustering);
	split_regions(&clustering);
	bc_build_run(build, partition_region, &clustering, clustering.regions.count);
	bc_block_free(clustering.references);
	bc_build_release(build);
	if (bc_build_is_ok(build))
		assemble_staged_meshlets(&clustering);
	for (size_t i = 0; i < workers; i++) {
		bc_array_finish(&clustering.staged_meshlets[i].staged_meshlets);
		bc_array_finish(&clustering.staged_meshlets[i].words);
		bc_array_finish(&clustering.staged_meshlets[i].scratch);
	}
	bc_block_free(clustering.staged_meshlets);
	bc_array_finish(&clustering.regions);
}
