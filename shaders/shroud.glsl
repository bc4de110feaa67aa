// Black in place of the background, where the map is unexplored and nothing has been drawn.
#include "lib/light.glsl"

VARYING vec2 place;
VARYING vec2 light_coord;

#ifdef VERTEX
uniform vec2 map_size;

void main() {
    place = quad_corner(gl_VertexID) * map_size - origin;
    gl_Position = vec4(clip_position(project(vec3(place, 0.0))).xy, 0.99999, 1.0);
    light_coord = light_uv(place);
}
#else
out vec4 output_color;

void main() {
    float shown = fog_at(light_coord) * sign(fog_level_at(place).x);
    output_color = vec4(0.0, 0.0, 0.0, fade_out(0.0, EXPLORED_BRIGHTNESS - 0.01, shown));
}
#endif
