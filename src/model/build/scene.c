/* Turns a mesh into a model. */
#include "model/build/scene.h"

#include <errno.h>
#include <stdlib.h>

#define MIN_PRIMITIVES_FOR_THREADS 4096
#define FIRST_PERCENT 50
#define LAST_GEOMETRY_PERCENT 96

struct bc_matrix bc_mesh_get_upright_matrix(const struct bc_mesh *mesh)
{
	static const struct bc_matrix rotations[] = {
		[BC_UP_Y] = { { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } } },
		[BC_UP_Z] = { { { 1, 0, 0, 0 }, { 0, 0, 1, 0 }, { 0, -1, 0, 0 } } },
		[BC_UP_X] = { { { 0, -1, 0, 0 }, { 1, 0, 0, 0 }, { 0, 0, 1, 0 } } },
		[BC_UP_NEGATIVE_X] = { { { 0, 1, 0, 0 }, { -1, 0, 0, 0 }, { 0, 0, 1, 0 } } },
		[BC_UP_NEGATIVE_Y] = { { { 1, 0, 0, 0 }, { 0, -1, 0, 0 }, { 0, 0, -1, 0 } } },
		[BC_UP_NEGATIVE_Z] = { { { 1, 0, 0, 0 }, { 0, 0, -1, 0 }, { 0, 1, 0, 0 } } },
	};
	if (mesh->options.up != BC_UP_AUTO)
		return rotations[mesh->options.up];
	return rotations[mesh->z_up && !mesh->options.keep_coordinates ? BC_UP_Z : BC_UP_Y];
}

static void create_model(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	const struct bc_mesh *mesh = build->mesh;
	scene->upright = bc_mesh_get_upright_matrix(mesh);
	build->model = calloc(1, sizeof *build->model);
	if (!build->model)
		bc_build_fail(build, -ENOMEM, "out of memory");
	build->material_of_key =
		bc_build_allocate(build, 2 * mesh->materials.count + 4, sizeof(uint32_t));
	build->material_scales = bc_build_allocate(build, mesh->materials.count, sizeof(float));
	build->image_min_alphas = bc_build_allocate(build, mesh->images.count, sizeof(uint16_t));
}

/* Returns false if the geometry is empty or has failed. */
static bool add_geometry(struct bc_scene_build *scene, int end_percent)
{
	struct bc_build *build = &scene->build;
	build->geometry = bc_build_append(build, &scene->geometries, 1, sizeof *build->geometry);
	if (!build->geometry)
		return false;
	*build->geometry = (struct bc_geometry){};
	bc_build_geometry(build, end_percent);
	scene->geometries.count -= build->is_empty;
	return !build->is_empty && bc_build_is_ok(build);
}

/* Adds a drawable of the latest geometry. outer maps the geometry's space to the anchor's. */
static struct bc_drawable_plan *add_drawable(struct bc_scene_build *scene, uint32_t node,
					     uint32_t anchor, const struct bc_matrix *outer)
{
	struct bc_build *build = &scene->build;
	const struct bc_matrix sphere = bc_matrix_from_sphere(build->center, build->radius);
	struct bc_drawable_plan *drawable =
		bc_build_append(build, &scene->drawables, 1, sizeof *drawable);
	if (drawable)
		*drawable = (struct bc_drawable_plan){
			(uint32_t)scene->geometries.count - 1, node,
			.attachment = { anchor, bc_matrix_multiply(outer, &sphere) }
		};
	return drawable;
}

static void build_instanced(struct bc_scene_build *scene, int end_percent)
{
	struct bc_build *build = &scene->build;
	const struct bc_mesh_instance *instances = build->instances;
	const uint32_t count = build->instance_count;
	struct bc_mesh_instance prototype = instances[0];
	prototype.matrix = BC_IDENTITY;
	build->instances = &prototype;
	build->instance_count = 1;
	build->world_scale *= bc_matrix_get_mean_scale(&instances->matrix);
	if (add_geometry(scene, end_percent))
		for (uint32_t i = 0; i < count; i++)
			add_drawable(scene, instances[i].node,
				     bc_scene_get_attachment(scene, instances[i].node).anchor,
				     &instances[i].matrix);
	build->instances = nullptr;
}

static void build_deformed(struct bc_scene_build *scene, const struct bc_geometry_plan *plan,
			   int end_percent)
{
	if (!add_geometry(scene, end_percent))
		return;
	struct bc_drawable_plan *drawable =
		add_drawable(scene, plan->node, plan->anchor, &BC_IDENTITY);
	if (drawable)
		bc_scene_build_deformation(scene, plan, drawable);
}

static void build_merged(struct bc_scene_build *scene, const struct bc_geometry_plan *plan,
			 int end_percent)
{
	struct bc_build *build = &scene->build;
	if (add_geometry(scene, end_percent)) {
		add_drawable(scene, plan->node, plan->anchor, &BC_IDENTITY);
		if (build->deformable)
			bc_build_neighbors(build);
	}
	if (build->filter.selection != BC_INLIER_FACES)
		return;
	build->filter.selection = BC_OUTLIER_FACES;
	build->may_split = false;
	if (add_geometry(scene, end_percent))
		add_drawable(scene, plan->node, plan->anchor, &BC_IDENTITY);
}

static void build_geometries(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	struct bc_mesh *mesh = build->mesh;
	const struct bc_geometry_plan *plans = scene->plans.data;
	uint64_t total = 1, done = 0;
	for (size_t i = 0; i < scene->plans.count; i++)
		total += plans[i].primitive_count;
	for (size_t i = 0; i < scene->plans.count && bc_build_is_ok(build); i++) {
		const struct bc_geometry_plan *plan = &plans[i];
		const struct bc_matrix world = bc_scene_get_default_matrix(
			scene, &(struct bc_exact_attachment){ plan->anchor, BC_IDENTITY });
		done += plan->primitive_count;
		const int end_percent =
			FIRST_PERCENT +
			(int)((LAST_GEOMETRY_PERCENT - FIRST_PERCENT) * done / total);
		build->workers = plan->primitive_count >= MIN_PRIMITIVES_FOR_THREADS ? mesh->workers
										     : nullptr;
		build->instances =
			(struct bc_mesh_instance *)mesh->instances.data + plan->first_instance;
		build->instance_count = plan->instance_count;
		build->world_scale = bc_matrix_get_mean_scale(&world);
		build->filter.selection = BC_ALL_FACES;
		build->is_last = i + 1 == scene->plans.count;
		build->deformable = plan->kind == BC_DEFORMED || mesh->has_dynamic_vertices;
		build->may_split = plan->kind == BC_MERGED && !build->deformable;
		if (plan->kind == BC_INSTANCED)
			build_instanced(scene, end_percent);
		else if (plan->kind == BC_DEFORMED)
			build_deformed(scene, plan, end_percent);
		else
			build_merged(scene, plan, end_percent);
	}
	bc_mesh_free_streams(mesh);
	if (!scene->drawables.count)
		bc_build_fail(build, -EINVAL, "the model has nothing to draw");
}

static void build_textures(struct bc_scene_build *scene)
{
	bc_build_textures(&scene->build);
}

static void find_opaque_regions(struct bc_scene_build *scene)
{
	bc_build_opaque_regions(&scene->build);
}

/* Moves an array's elements into the model, and returns them. */
static void *take_array(struct bc_array *array, uint32_t *count)
{
	void *elements = array->data;
	*count = (uint32_t)array->count;
	*array = (struct bc_array){};
	return elements;
}

static void link_materials(struct bc_build *build)
{
	struct bc_model *model = build->model;
	const struct bc_array *sources = &build->mesh->materials;
	model->materials = take_array(&build->materials, &model->material_count);
	model->source_materials =
		bc_build_allocate(build, sources->count, sizeof *model->source_materials);
	if (!model->source_materials)
		return;
	model->info.material_count = sources->count;
	for (size_t i = 0; i < sources->count; i++)
		model->source_materials[i] =
			(struct bc_source_material){ ((struct bc_material *)sources->data)[i].name,
						     BC_NONE };
	for (uint32_t i = 0; i < model->material_count; i++) {
		struct bc_material *material = &model->materials[i];
		if (material->source == BC_NONE)
			continue;
		material->next_copy = model->source_materials[material->source].first_copy;
		model->source_materials[material->source].first_copy = i;
	}
}

static void add_lights(struct bc_build *build)
{
	struct bc_model *model = build->model;
	const struct bc_array *sources = &build->mesh->lights;
	model->lights = bc_build_allocate(build, sources->count, sizeof *model->lights);
	model->rig.lights = bc_build_allocate(build, sources->count, sizeof *model->rig.lights);
	for (size_t i = 0; i < sources->count && bc_build_is_ok(build); i++) {
		const struct bc_mesh_light *source = (struct bc_mesh_light *)sources->data + i;
		if (source->node >= model->info.node_count)
			bc_build_fail(build, -EINVAL, "a light's node index %u is out of range",
				      source->node);
		model->lights[model->light_count++] = (struct bc_punctual_light){
			.type = source->type,
			.node = source->node,
			.color = { bc_fixed_from_double(source->color[0]),
				   bc_fixed_from_double(source->color[1]),
				   bc_fixed_from_double(source->color[2]) },
			.nominal_intensity = bc_fixed_from_double(source->intensity),
			.range = bc_fixed_from_double(source->range),
			.inner_angle = bc_fixed_from_double(source->inner_angle),
			.outer_angle = bc_fixed_from_double(source->outer_angle),
		};
	}
	model->info.light_count = model->light_count;
}

/* Fills in the model, but for the transforms that depend on its fit. */
static void assemble_model(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	struct bc_model *model = build->model;
	struct bc_rig *rig = &model->rig;
	uint32_t variant_count;
	link_materials(build);
	add_lights(build);
	model->geometries = take_array(&scene->geometries, &model->geometry_count);
	model->variants = take_array(&build->mesh->variants, &variant_count);
	model->info.variant_count = variant_count;
	model->info.unit = build->mesh->unit;
	model->strings = build->mesh->strings;
	build->mesh->strings = (struct bc_array){};
	rig->default_values = take_array(&scene->values, &rig->value_count);
	rig->targets = take_array(&scene->targets, &rig->target_count);
	rig->joint_count = (uint32_t)scene->joints.count;
	rig->joints = bc_build_allocate(build, rig->joint_count, sizeof *rig->joints);
	model->drawable_count = rig->binding_count = (uint32_t)scene->drawables.count;
	model->drawables =
		bc_build_allocate(build, model->drawable_count, sizeof *model->drawables);
	rig->bindings = bc_build_allocate(build, rig->binding_count, sizeof *rig->bindings);
	for (uint32_t i = 0; i < model->drawable_count && bc_build_is_ok(build); i++) {
		const struct bc_drawable_plan *plan =
			(struct bc_drawable_plan *)scene->drawables.data + i;
		const struct bc_geometry *geometry = &model->geometries[plan->geometry];
		model->drawables[i] = (struct bc_drawable){ .geometry = geometry,
							    .materials = model->materials +
									 geometry->first_material,
							    .node = plan->node };
		rig->bindings[i] = (struct bc_binding){ .first_joint = plan->first_joint,
							.joint_count = plan->joint_count,
							.first_target = plan->first_target,
							.target_count = plan->target_count };
		model->info.triangles += geometry->info.triangles;
		model->info.lines += geometry->info.lines;
		model->info.points += geometry->info.points;
	}
	for (uint32_t i = 0; i < model->light_count && bc_build_is_ok(build); i++)
		if (scene->nodes[model->lights[i].node].removed)
			model->lights[i].nominal_intensity = 0;
}

static void finish_scene(struct bc_scene_build *scene)
{
	for (size_t i = 0; i < scene->geometries.count; i++)
		bc_geometry_finish((struct bc_geometry *)scene->geometries.data + i);
	bc_array_finish(&scene->geometries);
	bc_array_finish(&scene->dynamic_nodes);
	bc_array_finish(&scene->values);
	bc_array_finish(&scene->plans);
	bc_array_finish(&scene->drawables);
	bc_array_finish(&scene->joints);
	bc_array_finish(&scene->targets);
	bc_block_free(scene->nodes);
	bc_block_free(scene->dynamic_skins);
	bc_array_finish(&scene->build.materials);
	bc_block_free(scene->build.material_of_key);
	bc_block_free(scene->build.material_scales);
	bc_block_free(scene->build.image_min_alphas);
}

int bc_mesh_build(struct bc_mesh *mesh, struct bc_model **model, struct bc_error *error)
{
	static void (*const stages[])(struct bc_scene_build *scene) = {
		create_model,           bc_scene_select_clips,    bc_scene_resolve_nodes,
		bc_scene_bind_channels, bc_scene_plan_geometries, build_geometries,
		build_textures,         assemble_model,           find_opaque_regions,
		bc_scene_fit,
	};
	struct bc_scene_build scene = {
		.build = { .mesh = mesh, .error = error, .percent = FIRST_PERCENT }
	};
	struct bc_build *build = &scene.build;
	for (size_t i = 0; i < BC_COUNT(stages) && bc_build_report_progress(build); i++)
		stages[i](&scene);
	build->percent = 100;
	finish_scene(&scene);
	if (bc_build_report_progress(build))
		*model = build->model;
	else
		bc_model_destroy(build->model);
	return build->status;
}
