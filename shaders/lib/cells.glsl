// Quads that cover some cells of a grid over the picture. render/lighting/relight.py makes them.
#include "lib/view.glsl"

#ifdef VERTEX
in vec4 in_box; // left, top, right and bottom, in pixels from `cells_corner`

uniform vec2 cells_corner;

// The pixel of the picture that this vertex is at.
vec2 cell_corner() {
    return cells_corner + mix(in_box.xy, in_box.zw, quad_corner(gl_VertexID));
}
#endif
