// Tints the ground by the values of a layer. FLUID draws the surface of fluids, and BARE one flat
// quad for the tiles that have no ground, as under ready-drawn art.
#include "lib/light.glsl"
#include "lib/quad.glsl"

const int MAX_COLORS = 64;

VARYING vec2 place;

#ifdef VERTEX
uniform vec2 map_size;

void main() {
    set_floor(drawn_floor);
#ifdef BARE
    vec3 corner = vec3(quad_corner(gl_VertexID) * map_size - origin, 0.0);
    bool is_face = false;
#else
    Corner quad = current_corner();
    vec3 corner = quad.place;
    bool is_face = quad.is_face;
#endif
#ifdef FLUID
    corner.z = fluid_level(corner.z);
#endif
    place = corner.xy;
    // A little nearer than the ground that it lies on.
    gl_Position = is_face ? CULLED_POSITION : clip_position(project(corner) + vec3(0.0, 0.0, 0.05 * rise()));
}
#else
uniform sampler2D values;
uniform sampler2D ground;
uniform vec4 colors[MAX_COLORS]; // premultiplied
uniform vec3 ramp; // the value of the first colour, colours for each unit of value, and the last

out vec4 output_color;

void main() {
    set_floor(drawn_floor);
    ivec2 tile = clamp(ivec2(floor(place)) + ivec2(origin), ivec2(0), textureSize(values, 0) - 1);
#ifdef BARE
    if (texelFetch(ground, tile, 0).r >= 0.0) discard;
#endif
    float value = texelFetch(values, tile, 0).r;
    if (isnan(value)) discard;
    float along = clamp((value - ramp.x) * ramp.y, 0.0, ramp.z);
    vec4 color = mix(colors[int(along)], colors[int(ceil(along))], fract(along));
    // Unexplored ground gets no tint, which would reveal its values.
    output_color = color * min(fog_at(light_uv(place)) / EXPLORED_BRIGHTNESS, 1.0) * floor_opacity(place);
}
#endif
