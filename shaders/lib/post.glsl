// Include this in a pass of your own, and write `vec4 effect(vec2 uv)` for its fragment stage.
// `uv` runs from (0, 0) at the bottom left to (1, 1).
#include "lib/daylight.glsl"
#include "lib/view.glsl"

uniform sampler2D picture;

VARYING vec2 post_uv;

vec4 effect(vec2 uv);

#ifdef VERTEX
void main() {
    post_uv = quad_corner(gl_VertexID);
    gl_Position = vec4(post_uv * 2.0 - 1.0, 0.0, 1.0);
}
#else
out vec4 output_color;

void main() {
    output_color = effect(post_uv);
}
#endif
