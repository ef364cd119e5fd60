#include "support/reference_brdf.h"

#include <math.h>

#define INTEGRATION_STEPS 24

static double to_double(bc_fixed value)
{
	return (double)value / BC_ONE;
}

static double dot(const double a[3], const double b[3])
{
	return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static double mix(double a, double b, double weight)
{
	return a + (b - a) * weight;
}

static double max3(const double value[3])
{
	return fmax(fmax(value[0], value[1]), value[2]);
}

static double schlick(double f0, double f90, double cosine)
{
	return mix(f0, f90, pow(1 - fabs(cosine), 5));
}

static double ior_to_f0(double transmitted, double incident)
{
	return pow((transmitted - incident) / (transmitted + incident), 2);
}

/* D times V. Vectors are in the frame of the anisotropy's direction. */
static double evaluate_specular(const double v[3], const double l[3], const double h[3],
				double along, double across)
{
	const double d = 1 / (M_PI * along * across *
			      pow(pow(h[0] / along, 2) + pow(h[1] / across, 2) + h[2] * h[2], 2));
	const double stretched_v[3] = { along * v[0], across * v[1], v[2] };
	const double stretched_l[3] = { along * l[0], across * l[1], l[2] };
	return d * 0.5 /
	       (l[2] * sqrt(dot(stretched_v, stretched_v)) +
		v[2] * sqrt(dot(stretched_l, stretched_l)));
}

static void get_half_vector(const double v[3], const double l[3], double h[3])
{
	for (int k = 0; k < 3; k++)
		h[k] = (v[k] + l[k]) / sqrt(2 + 2 * dot(v, l));
}

static double get_sensitivity(double path_nm, double shift, int channel)
{
	static const double value[4] = { 5.4856e-13, 4.4201e-13, 5.2481e-13, 9.7470e-14 };
	static const double position[4] = { 1.6810e6, 1.7953e6, 2.2084e6, 2.2399e6 };
	static const double variance[4] = { 4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9 };
	static const double to_rgb[3][3] = { { 3.2404542, -1.5371385, -0.4985314 },
					     { -0.9692660, 1.8760108, 0.0415560 },
					     { 0.0556434, -0.2040259, 1.0572252 } };
	const double phase = 2 * M_PI * path_nm * 1e-9;
	double xyz[3] = {};
	for (int i = 0; i < 4; i++)
		xyz[i % 3] += value[i] * sqrt(2 * M_PI * variance[i]) *
			      cos(position[i] * phase + shift) * exp(-phase * phase * variance[i]) /
			      1.0685e-7;
	return dot(to_rgb[channel], xyz);
}

static double evaluate_film(const struct bc_material *material, double cosine, double f0,
			    int channel)
{
	const double ior = to_double(material->iridescence_ior);
	const double refracted = sqrt(1 - (1 - cosine * cosine) / (ior * ior));
	const double base_ior = (1 + sqrt(fmin(f0, 0.9999))) / (1 - sqrt(fmin(f0, 0.9999)));
	const double r12 = schlick(ior_to_f0(ior, 1), 1, cosine), t121 = 1 - r12;
	const double r23 = schlick(ior_to_f0(base_ior, ior), 1, refracted);
	const double path = 2 * ior * to_double(material->iridescence_thickness[1]) * refracted;
	const double phi = M_PI + (base_ior < ior ? M_PI : 0);
	const double r123 = fmin(fmax(r12 * r23, 1e-5), 0.9999),
		     rs = t121 * t121 * r23 / (1 - r123);
	double sum = r12 + rs, coefficient = rs - t121;
	for (int order = 1; order <= 2; order++) {
		coefficient *= sqrt(r123);
		sum += coefficient * 2 * get_sensitivity(order * path, order * phi, channel);
	}
	return fmax(sum, 0);
}

static void evaluate_base(const struct bc_material *material, const double view[3],
			  const double light[3], double result[3])
{
	const double angle = to_double(material->anisotropy_rotation), c = cos(angle),
		     s = sin(angle);
	const double v[3] = { c * view[0] + s * view[1], c * view[1] - s * view[0], view[2] };
	const double l[3] = { c * light[0] + s * light[1], c * light[1] - s * light[0], light[2] };
	const bool glossy = material->specular_glossiness;
	const double roughness = to_double(material->roughness);
	const double alpha = pow(glossy ? 1 - roughness : roughness, 2);
	const double weight = to_double(material->specular),
		     film = to_double(material->iridescence);
	double h[3], fresnel[3], film_fresnel[3], f0[3];
	get_half_vector(v, l, h);
	const double specular = evaluate_specular(
		v, l, h, mix(alpha, 1, pow(to_double(material->anisotropy), 2)), alpha);
	for (int k = 0; k < 3; k++) {
		f0[k] = weight * fmin(to_double(material->specular_color[k]) *
					      (glossy ? 1 : ior_to_f0(to_double(material->ior), 1)),
				      1);
		fresnel[k] = schlick(f0[k], weight, dot(v, h));
		film_fresnel[k] = film ? evaluate_film(material, v[2], f0[k], k) : 0;
	}
	for (int k = 0; k < 3; k++) {
		const double color = to_double(material->base_color[k]);
		const double dielectric = mix(
			(1 - max3(fresnel)) * color / M_PI + fresnel[k] * specular,
			(1 - max3(film_fresnel)) * color / M_PI + film_fresnel[k] * specular, film);
		const double metal =
			specular * mix(schlick(color, 1, dot(v, h)),
				       film ? evaluate_film(material, v[2], color, k) : 0, film);
		result[k] = mix(dielectric, metal, to_double(material->metallic));
	}
}

static double evaluate_charlie(double roughness, const double v[3], const double l[3])
{
	const double alpha = roughness * roughness;
	double h[3];
	get_half_vector(v, l, h);
	return (2 + 1 / alpha) * pow(fmax(1 - h[2] * h[2], 0), 0.5 / alpha) / (2 * M_PI);
}

static double get_sheen_exponent(double x, double alpha)
{
	const double t = (1 - alpha) * (1 - alpha);
	return mix(21.5473, 25.3245, t) /
		       (1 + mix(3.82987, 3.32435, t) * pow(x, mix(0.19823, 0.16801, t))) +
	       mix(-1.97760, -1.27393, t) * x + mix(-4.32054, -4.85967, t);
}

static double get_sheen_lambda(double cosine, double alpha)
{
	return exp(cosine < 0.5 ? get_sheen_exponent(cosine, alpha)
				: 2 * get_sheen_exponent(0.5, alpha) -
					  get_sheen_exponent(1 - cosine, alpha));
}

/* Sample index of a stratified set with a density of 1 / (2 pi). */
static void get_hemisphere_sample(int index, int step_count, double light[3])
{
	const int ring = index / step_count;
	const double z = (ring + 0.5) / step_count, azimuth = index * M_PI * (3 - sqrt(5));
	light[0] = sqrt(1 - z * z) * cos(azimuth);
	light[1] = sqrt(1 - z * z) * sin(azimuth);
	light[2] = z;
}

static double integrate_sheen_albedo(double roughness, const double v[3])
{
	const int count = INTEGRATION_STEPS * INTEGRATION_STEPS;
	const double alpha = roughness * roughness;
	double sum = 0, l[3];
	for (int i = 0; i < count; i++) {
		get_hemisphere_sample(i, INTEGRATION_STEPS, l);
		sum += evaluate_charlie(roughness, v, l) /
		       ((1 + get_sheen_lambda(v[2], alpha) + get_sheen_lambda(l[2], alpha)) * 4 *
			v[2]);
	}
	return sum * 2 * M_PI / count;
}

void evaluate_reference_brdf(const struct bc_material *material, const double v[3],
			     const double l[3], double result[3])
{
	double sheen_color[3], h[3], sheen = 0, sheen_scale = 1;
	evaluate_base(material, v, l, result);
	get_half_vector(v, l, h);
	for (int k = 0; k < 3; k++)
		sheen_color[k] = to_double(material->sheen_color[k]);
	if (max3(sheen_color) > 0) {
		const double roughness = to_double(material->sheen_roughness);
		/* The specification's simpler visibility term, which is Ashikhmin's. */
		sheen = evaluate_charlie(roughness, v, l) / (4 * (l[2] + v[2] - l[2] * v[2]));
		sheen_scale = 1 - max3(sheen_color) * integrate_sheen_albedo(roughness, v);
	}
	const double coat_alpha = fmax(pow(to_double(material->clearcoat_roughness), 2), 1e-3);
	const double coat_weight = to_double(material->clearcoat) * schlick(0.04, 1, v[2]);
	for (int k = 0; k < 3; k++)
		result[k] =
			l[2] * mix(sheen_color[k] * sheen + result[k] * sheen_scale,
				   evaluate_specular(v, l, h, coat_alpha, coat_alpha), coat_weight);
}

void integrate_reference_brdf(const struct bc_material *material, const double view[3],
			      double (*radiance)(const double light[3], const void *context),
			      const void *context, double result[3])
{
	const int step_count = 2 * INTEGRATION_STEPS, count = step_count * step_count;
	result[0] = result[1] = result[2] = 0;
	for (int i = 0; i < count; i++) {
		double light[3], brdf[3];
		get_hemisphere_sample(i, step_count, light);
		evaluate_reference_brdf(material, view, light, brdf);
		for (int k = 0; k < 3; k++)
			result[k] += brdf[k] * radiance(light, context) * 2 * M_PI / count;
	}
}

uint32_t encode_reference_color(const double radiance[3])
{
	const double start = 0.8 - 0.04, lowest = fmin(fmin(radiance[0], radiance[1]), radiance[2]);
	const double offset = lowest < 0.08 ? lowest - 6.25 * lowest * lowest : 0.04;
	const double peak = max3(radiance) - offset;
	const double new_peak = 1 - (1 - start) * (1 - start) / (peak + 1 - 2 * start);
	uint32_t color = 0;
	for (int k = 0; k < 3; k++) {
		double value = radiance[k] - offset;
		if (peak >= start)
			value = mix(value * new_peak / peak, new_peak,
				    1 - 1 / (0.15 * (peak - new_peak) + 1));
		value = value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
		color = color << 8 | (uint32_t)lround(255 * value);
	}
	return color;
}
