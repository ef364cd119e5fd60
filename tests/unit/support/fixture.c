#include "fixture.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t state;

void set_random_seed(uint64_t seed)
{
	state = seed;
}

uint32_t random_below(uint32_t limit)
{
	state = state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((state >> 32) * limit >> 32);
}

double random_between(double low, double high)
{
	return low + (high - low) * random_below(1 << 24) / (1 << 24);
}

int scale_iterations(int count)
{
	const char *text = getenv("ITERATION_PERCENT");
	long percent = text ? strtol(text, nullptr, 10) : 100;
	assert_in_range(percent, 1, 100000);
	return (int)BC_DIVIDE_UP(count * percent, 100);
}

struct bc_renderer *create_renderer(enum bc_math math, const char *simd, int threads)
{
	struct bc_renderer *renderer;
	int err = bc_renderer_create(&(struct bc_renderer_options){ math, threads, simd },
				     &renderer, nullptr);
	assert_true(err == 0 || err == -ENOTSUP);
	return renderer;
}

/* Independent of the library's own detection, which is under test. */
static bool is_supported_by_cpu([[maybe_unused]] const char *simd)
{
#if defined __x86_64__
	if (strcmp(simd, "avx2") == 0)
		return __builtin_cpu_supports("x86-64-v3");
	if (strcmp(simd, "avx512") == 0)
		return __builtin_cpu_supports("x86-64-v4");
#elif defined __arm__
	if (strcmp(simd, "neon") == 0)
		return getauxval(AT_HWCAP) & HWCAP_ARM_NEON;
#endif
	return true;
}

bool select_next_kernel(struct bc_renderer **renderer, int threads)
{
#define VARIANT_NAME(variant) #variant,
	static const char *const variants[] = { BC_EACH_VARIANT(VARIANT_NAME) };
	static bool was_reported[BC_COUNT(variants)];
	static size_t index;
	if (!*renderer)
		index = 0;
	bc_renderer_destroy(*renderer);
	/* Fixed point before floating point, and each from the slowest instruction set. */
	while (index < 2 * BC_COUNT(variants)) {
		enum bc_math math = index < BC_COUNT(variants) ? BC_MATH_FIXED : BC_MATH_FLOAT;
		size_t i = BC_COUNT(variants) - 1 - index++ % BC_COUNT(variants);
		if (!strstr(variants[i], math == BC_MATH_FIXED ? "_fixed" : "_float"))
			continue;
		char simd[16] = "";
		memcpy(simd, variants[i], strcspn(variants[i], "_"));
		*renderer = create_renderer(math, simd, threads);
		if (*renderer)
			return true;
		if (is_supported_by_cpu(simd))
			fail_msg("the %s kernel is built but cannot be selected", variants[i]);
		if (!was_reported[i])
			print_message("[  SKIPPED ] %s: not supported by this CPU\n", variants[i]);
		was_reported[i] = true;
	}
	return false;
}

static size_t get_used_bytes(const struct bc_frame *frame)
{
	return frame->stride * (frame->height - 1) + (size_t)frame->width * frame->format.bytes;
}

static size_t round_up_to_pages(size_t bytes)
{
	size_t page = sysconf(_SC_PAGESIZE);
	return BC_DIVIDE_UP(bytes, page) * page;
}

struct bc_frame create_frame(int width, int height, const char *format, size_t padding)
{
	struct bc_frame frame = { .width = width, .height = height };
	assert_int_equal(bc_format_from_name(format, &frame.format), 0);
	frame.stride = (size_t)width * frame.format.bytes + padding;
	size_t bytes = round_up_to_pages(get_used_bytes(&frame)), guard = round_up_to_pages(1);
	char *all = mmap(nullptr, bytes + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(all, MAP_FAILED);
	assert_int_equal(mprotect(all + guard, bytes, PROT_READ | PROT_WRITE), 0);
	memset(all + guard, FRAME_FILL_BYTE, bytes);
	frame.pixels = all + guard + bytes - get_used_bytes(&frame);
	return frame;
}

/* Also checks that nothing but the pixels was written. */
void destroy_frame(struct bc_frame *frame)
{
	size_t bytes = round_up_to_pages(get_used_bytes(frame)), guard = round_up_to_pages(1);
	uint8_t *pixels = frame->pixels, *start = pixels + get_used_bytes(frame) - bytes;
	for (const uint8_t *before = start; before < pixels; before++)
		assert_int_equal(*before, FRAME_FILL_BYTE);
	for (int y = 0; y < frame->height - 1; y++)
		for (size_t i = (size_t)frame->width * frame->format.bytes; i < frame->stride; i++)
			assert_int_equal(pixels[y * frame->stride + i], FRAME_FILL_BYTE);
	munmap(start - guard, bytes + 2 * guard);
}

uint32_t get_pixel(const struct bc_frame *frame, int x, int y)
{
	const uint8_t *at =
		(uint8_t *)frame->pixels + y * frame->stride + (size_t)x * frame->format.bytes;
	uint32_t word = 0;
	/* One load is much faster than four under an emulator or a sanitizer. */
	if (frame->format.bytes == sizeof word) {
		memcpy(&word, at, sizeof word);
		return le32toh(word);
	}
	for (int i = 0; i < frame->format.bytes; i++)
		word |= (uint32_t)at[i] << 8 * i;
	return word;
}

struct bc_rect render_frame(struct bc_renderer *renderer, const struct bc_scene *scene,
			    const struct bc_frame *frame)
{
	struct bc_error error;
	struct bc_rect damage;
	if (bc_render(renderer, scene, frame, &damage, &error) < 0)
		fail_msg("%s", error.message);
	return damage;
}

void assert_frames_equal(const struct bc_frame *a, const struct bc_frame *b)
{
	for (int y = 0; y < a->height; y++) {
		if (!memcmp((char *)a->pixels + y * a->stride, (char *)b->pixels + y * b->stride,
			    (size_t)a->width * a->format.bytes))
			continue;
		for (int x = 0; x < a->width; x++)
			if (get_pixel(a, x, y) != get_pixel(b, x, y))
				fail_msg("at %d,%d: %08x is not %08x", x, y, get_pixel(a, x, y),
					 get_pixel(b, x, y));
	}
}

int count_different_pixels(const struct bc_frame *a, const struct bc_frame *b, int tolerance)
{
	int count = 0;
	for (int y = 0; y < a->height; y++)
		for (int x = 0; x < a->width; x++) {
			uint32_t p = get_pixel(a, x, y), q = get_pixel(b, x, y);
			bool differs = false;
			for (int shift = 0; p != q && shift < 24; shift += 8)
				differs |= abs((int)(p >> shift & 255) - (int)(q >> shift & 255)) >
					   tolerance;
			count += differs;
		}
	return count;
}

void begin_mesh(struct bc_mesh *mesh)
{
	assert_int_equal(bc_mesh_init(mesh, &(struct bc_load_options){ .threads = 1 }, nullptr), 0);
	mesh->options.keep_coordinates = true;
}

uint32_t add_checker_image(struct bc_mesh *mesh, int width, int height, bool with_alpha)
{
	struct bc_image image;
	uint32_t index;
	assert_int_equal(bc_image_init(&image, width, height, nullptr), 0);
	for (int y = 0; y < height; y++)
		for (int x = 0; x < width; x++) {
			bool odd = (4 * x / width + 4 * y / height) % 2;
			uint32_t alpha = with_alpha && odd ? 40 : 255;
			image.pixels[y * image.pitch + x] = alpha << 24 | 255 * x / width << 16 |
							    255 * y / height << 8 |
							    (odd ? 30 : 220);
		}
	assert_int_equal(bc_mesh_add_image(mesh, &image, &index, nullptr), 0);
	return index;
}

static void append(struct bc_mesh *mesh, struct bc_submesh *part, enum bc_stream stream,
		   const void *element, size_t bytes)
{
	void *room;
	assert_int_equal(bc_mesh_append(mesh, part, stream, 1, &room, nullptr), 0);
	memcpy(room, element, bytes);
}

void add_faces(struct bc_mesh *mesh, struct material_spec material, uint32_t face_size,
	       const struct test_vertex *vertices, size_t count)
{
	struct bc_submesh *part;
	assert_int_equal(bc_mesh_add_submesh(mesh, &part, nullptr), 0);
	assert_int_equal(add_material_spec(mesh, &material, &part->material), 0);
	part->face_size = face_size;
	for (size_t i = 0; i < count; i++) {
		append(mesh, part, BC_POSITIONS, vertices[i].position, sizeof vertices[i].position);
		append(mesh, part, BC_UVS, vertices[i].uv, sizeof vertices[i].uv);
		if (vertices[0].color)
			append(mesh, part, BC_COLORS, &vertices[i].color, sizeof vertices[i].color);
	}
	assert_int_equal(bc_mesh_add_instance(mesh, part, nullptr, nullptr), 0);
}

static struct test_vertex make_sphere_vertex(int down, int column, int steps, float radius,
					     bool colored)
{
	double tilt = M_PI * down / steps, azimuth = M_PI * (column % (2 * steps)) / steps;
	double ring = down % steps ? sin(tilt) : 0,
	       length = radius * (1 + 0.05 * ring * sin(3 * azimuth));
	return (struct test_vertex){
		{ length * ring * cos(azimuth), length * cos(tilt), length * ring * sin(azimuth) },
		{ 1.5F * column / steps - 1, (float)down / steps },
		colored ? 0xff000040 | 255 * down / steps << 16 | 127 * column / steps << 8 : 0,
	};
}

void add_sphere(struct bc_mesh *mesh, struct material_spec material, int steps, float radius,
		bool colored)
{
	static const int quad[6][2] = {
		{ 0, 0 }, { 0, 1 }, { 1, 1 }, { 0, 0 }, { 1, 1 }, { 1, 0 }
	};
	size_t count = 12 * (size_t)steps * steps;
	struct test_vertex *vertices = calloc(count, sizeof *vertices);
	assert_non_null(vertices);
	for (size_t i = 0; i < count; i++)
		vertices[i] = make_sphere_vertex((int)(i / 6 % steps) + quad[i % 6][0],
						 (int)(i / 6 / steps) + quad[i % 6][1], steps,
						 radius, colored);
	add_faces(mesh, material, 3, vertices, count);
	free(vertices);
}

struct bc_model *build_model(struct bc_mesh *mesh)
{
	struct bc_model *model;
	struct bc_error error;
	if (bc_mesh_build(mesh, &model, &error) < 0)
		fail_msg("%s", error.message);
	bc_mesh_finish(mesh);
	return model;
}

static void add_random_primitives(struct bc_mesh *mesh, struct material_spec material,
				  uint32_t face_size)
{
	struct test_vertex vertices[60];
	const bool colored = random_below(2);
	const double size = random_below(2) ? 0.7 : 0.06, repeats = random_below(2) ? 1 : 6;
	for (size_t i = 0; i < BC_COUNT(vertices); i++) {
		const float *first = vertices[i - i % face_size].position;
		for (int k = 0; k < 3; k++)
			vertices[i].position[k] = i % face_size
							  ? first[k] + random_between(-size, size)
							  : random_between(-0.7, 0.7);
		for (int k = 0; k < 2; k++)
			vertices[i].uv[k] = random_between(1 - repeats, repeats);
		vertices[i].color = colored ? 0xc0000000 | random_below(1 << 30) : 0;
	}
	add_faces(mesh, material, face_size, vertices, BC_COUNT(vertices));
}

struct bc_model *create_mixed_model(void)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	const uint32_t images[] = { BC_NONE, add_checker_image(&mesh, 256, 256, false),
				    add_checker_image(&mesh, 37, 90, true) };
	add_sphere(&mesh, WHITE_MATERIAL(), 36, 0.45F, false);
	struct material_spec textured = WHITE_MATERIAL(.wrap = { BC_WRAP_REPEAT });
	textured.image = images[1];
	add_sphere(&mesh, textured, 7, 0.47F, true);
	for (uint32_t i = 0; i < 15; i++) {
		struct material_spec material = {
			.color = (i % 2 ? 0xff808080 : 0xa0808080) | random_below(1 << 24),
			.image = images[i % 3],
			.alpha = i / 3 % 3,
			.cutoff = 100,
		};
		material.wrap[0] = random_below(3);
		material.wrap[1] = random_below(3);
		material.unlit = !random_below(5);
		material.single_sided = !random_below(4);
		add_random_primitives(&mesh, material, i < 12 ? 3 : 1 + i % 2);
	}
	return build_model(&mesh);
}

static struct bc_vec3 random_vector(double low, double high)
{
	struct bc_vec3 vector;
	vector.x = BC_FIXED(random_between(low, high));
	vector.y = BC_FIXED(random_between(low, high));
	vector.z = BC_FIXED(random_between(low, high));
	return vector;
}

struct bc_scene make_random_scene(const struct bc_model *model, struct bc_object objects[3])
{
	struct bc_scene scene = bc_scene_default();
	scene.objects = objects;
	scene.object_count = 1 + random_below(3);
	for (size_t i = 0; i < scene.object_count; i++) {
		struct bc_motion motion = { .angles = random_vector(0, 360) };
		motion.position = random_vector(-0.6, 0.6);
		struct bc_vec3 scale = random_vector(0.5, 1.2);
		scale.x *= random_below(4) ? 1 : -1;
		objects[i] = (struct bc_object){ model,
						 bc_transform_multiply(bc_motion_at(&motion, 0),
								       bc_transform_scaling(scale)),
						 !random_below(6), 0x40c0ff };
	}
	scene.shading = random_below(2) ? BC_SHADING_SMOOTH : random_below(BC_SHADING_ASCII + 1);
	scene.samples = random_below(2) ? 4 : 1;
	scene.background = random_below(1 << 24);
	scene.camera.distance =
		BC_FIXED(random_below(3) ? random_between(2, 8) : random_between(0.1, 1));
	scene.camera.fov = BC_FIXED(random_between(20, 100));
	scene.camera.projection = random_below(5) ? BC_PROJECTION_PERSPECTIVE : BC_PROJECTION_ORTHO;
	return scene;
}
