// Beams and the trails of projectiles: glowing ribbons that face the viewer.
#include "lib/light.glsl"

VARYING float across; // from -1 to 1
VARYING vec3 color;

#ifdef VERTEX
in vec4 in_start; // x, y, z, and the floor
in vec4 in_end;   // x, y, z, and how far the middle is above the straight line
in vec4 in_color; // premultiplied, and then a random seed
in vec3 in_shape; // width, jitter, and how much of the width and colour is gone at the end

const int SEGMENTS = 16;

vec2 random(float seed) {
    return fract(sin(seed * vec2(12.9898, 78.233)) * 437.585) * 2.0 - 1.0;
}

vec3 place_at(int point) {
    float along = float(point) / float(SEGMENTS), hump = 4.0 * along * (1.0 - along);
    vec2 stray = random(float(point) + 17.0 * mod(in_color.a + floor(time * 20.0), 64.0)) * in_shape.y * min(hump * 2.0, 1.0);
    vec2 aside = normalize(vec2(in_start.y - in_end.y, in_end.x - in_start.x) + 1e-6);
    return mix(in_start.xyz, in_end.xyz, along) + vec3(aside * stray.x, stray.y * 0.6 + hump * in_end.w);
}

void main() {
    const int CORNERS[6] = int[](0, 1, 2, 2, 1, 3);
    vec2 corner = quad_corner(CORNERS[gl_VertexID % 6]);
    int point = gl_VertexID / 6 + int(corner.x);
    vec3 place = place_at(point);
    vec2 ahead = project(place_at(min(point + 1, SEGMENTS))).xy - project(place_at(max(point - 1, 0))).xy;
    float left = 1.0 - in_shape.z * float(point) / float(SEGMENTS);
    float radius = max(in_shape.x * tile_pixels * left, 1.0);
    across = corner.y * 2.0 - 1.0;
    vec2 aside = normalize(vec2(-ahead.y, ahead.x) + 1e-6) * radius * across;
    gl_Position = clip_position(project(place) + vec3(aside, 0.4 * tile_pixels));

    set_floor(int(in_start.w));
    float in_sight = smoothstep(EXPLORED_BRIGHTNESS, 1.0, fog_at(light_uv(place.xy)));
    color = in_color.rgb * left * in_sight * floor_opacity(place.xy);
}
#else
out vec4 output_color;

// A halo of its colour around a whiter core. It hides a little, so that it shows by day too.
void main() {
    float inside = 1.0 - abs(across), strength = max(color.r, max(color.g, color.b));
    float halo = inside * inside, core = smoothstep(0.65, 1.0, inside);
    output_color = vec4(color * halo + strength * core * 0.7, strength * halo * 0.6);
}
#endif
