/* libbarecube: moving 3D on a bare Linux console. */
#ifndef BARECUBE_H
#define BARECUBE_H

#include <barecube/animation.h>
#include <barecube/base.h>
#include <barecube/display.h>
#include <barecube/frame.h>
#include <barecube/model.h>
#include <barecube/render.h>
#include <barecube/transform.h>

#endif
