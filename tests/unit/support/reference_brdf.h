/* A scalar reference for the PBR shader, in double precision: glTF 2.0's appendix B and the
 * KHR_materials extensions, term by term. Maps are ignored. The surface has the normal +Z, the
 * tangent +X and the bitangent +Y. */
#ifndef TESTS_REFERENCE_BRDF_H
#define TESTS_REFERENCE_BRDF_H

#include "model/material.h"

/* The BRDF times N.L, for unit vectors toward the viewer and the light. */
void evaluate_reference_brdf(const struct bc_material *material, const double view[3],
			     const double light[3], double result[3]);
/* The integral of the BRDF against radiance(light) over the hemisphere. */
void integrate_reference_brdf(const struct bc_material *material, const double view[3],
			      double (*radiance)(const double light[3], const void *context),
			      const void *context, double result[3]);
/* Khronos PBR Neutral, then sRGB, as 0xRRGGBB. */
uint32_t encode_reference_color(const double radiance[3]);

#endif
