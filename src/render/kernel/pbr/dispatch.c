/* Sorts fragments by material, and runs the PBR shader once for each material. */
#include "render/kernel/pbr/fragment_list.h"
#include "render/kernel/pbr/pipeline.h"

static const struct bc_pbr_state *get_state(struct tile *tile, uint32_t index)
{
	struct pbr_bindings *bindings = &tile->bindings;
	struct bc_pbr_state *state = &bindings->cached_states[index % STATE_CACHE_SIZE];
	if (bindings->cached_indices[index % STATE_CACHE_SIZE] != index) {
		bindings->cached_indices[index % STATE_CACHE_SIZE] = index;
		bc_pbr_state_init(state, tile->pass->pbr_view, &bindings->entries[index]);
	}
	return state;
}

/* Moves to matches the fragments with reference >> BINDING_SHIFT == key, as set-up offsets. */
static void extract_fragments(struct fragment_array *fragments, uint32_t key,
			      struct fragment_array *matches)
{
	const struct fragment_array from = *fragments, to = *matches;
	int kept = 0, moved = 0;
	for (int i = 0; i < from.count; i += BC_LANES) {
		const vint references = v_load(from.references + i),
			   locations = v_load(from.locations + i);
		const unsigned valid = v_movemask(~get_tail_mask(i, from.count));
		const unsigned equal =
			v_movemask(v_equal(references >> BINDING_SHIFT, v_broadcast_u32(key))) &
			valid;
		v_compress_store(to.references + moved, references & ((1U << BINDING_SHIFT) - 1),
				 equal);
		v_compress_store(to.locations + moved, locations, equal);
		moved += count_lanes(equal);
		v_compress_store(from.references + kept, references, valid ^ equal);
		v_compress_store(from.locations + kept, locations, valid ^ equal);
		kept += count_lanes(valid ^ equal);
	}
	fragments->count = kept;
	matches->count = moved;
}

int shade_pbr_fragments(struct tile *tile, struct fragment_array fragments, uint32_t *destination,
			bool opaque)
{
	alignas(64) uint32_t offsets[MAX_FRAGMENTS + PBR_LIST_PADDING];
	alignas(64) uint32_t locations[MAX_FRAGMENTS + PBR_LIST_PADDING];
	for (int next = 0; next < fragments.count;) {
		const uint32_t reference = fragments.references[next];
		if (!(reference >> PBR_BIT & 1)) {
			next++;
			continue;
		}
		struct fragment_array matches = { offsets, locations, 0 };
		extract_fragments(&fragments, reference >> BINDING_SHIFT, &matches);
		for (int i = matches.count; i < matches.count + PBR_LIST_PADDING; i += BC_LANES) {
			v_store(offsets + i, v_broadcast_u32(offsets[matches.count - 1]));
			v_store(locations + i, v_broadcast_u32(locations[matches.count - 1]));
		}
		run_pbr_shader(get_state(tile, (reference >> BINDING_SHIFT) % MAX_BINDINGS),
			       &(struct pbr_fragment_list){
				       .setup_data = tile->setup_data,
				       .setup_offsets = offsets,
				       .locations = locations,
				       .count = matches.count,
				       .plane_origin = PLANE_ORIGIN,
				       .tile_position = { tile->area.x, tile->area.y },
				       .destination = destination,
				       .opaque = opaque,
				       .coarse = opaque && tile->pass->coarse_shading,
			       });
	}
	return fragments.count;
}
