// The hero's cutaway. It blends in a picture drawn without what hides him, fading out radially.
// That picture is transparent where nothing lies behind, as inside a hill.
#include "lib/view.glsl"

VARYING vec2 uv;

#ifdef VERTEX
void main() {
    uv = quad_corner(gl_VertexID);
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D picture;

out vec4 output_color;

void main() {
    output_color = texture(picture, uv) * 0.75 * fade_out(0.26, 0.5, distance(uv, vec2(0.5)));
}
#endif
