// Fire, smoke, sparks, magic, rain and wakes. A particle is a function of its number and the time.
#include "lib/light.glsl"

const int FIRE = 0, SMOKE = 1, SPARKS = 2, MAGIC = 3, RAIN = 4, WAKE = 5;

VARYING vec2 offset;     // from its middle, to 1 at its edge
flat VARYING vec4 color; // premultiplied, so that with little alpha it glows
flat VARYING float is_ring;

#ifdef VERTEX
in vec4 in_place;  // x, y, z, size
in vec4 in_color;  // rgb, or negative for the style's own colour; then opacity
in vec3 in_style;  // style, random seed, and a burst's age in seconds or -1
in vec2 in_motion; // tiles a second
in float in_floor;

struct Particle {
    vec3 offset;
    vec2 radius; // across and up the screen, in tiles
    vec3 color;
    float opacity;
    float glow;
};

vec4 random(uint seed) {
    uvec4 bits = (seed * 4u + uvec4(0u, 1u, 2u, 3u)) * 0x9E3779B1u;
    bits = (bits ^ bits >> 15u) * 0x85EBCA6Bu;
    return vec4((bits ^ bits >> 13u) >> 8u) / 16777216.0;
}

// Lifetimes per second, by style. Each gives a whole number of cycles in TIME_WRAP.
const float RATES[6] = float[](1.25, 0.25, 1.0, 0.5, 1.5, 0.75);

Particle particle(int style, float life, vec4 randoms, int number) {
    float angle = randoms.x * TAU, fade = min(life * 8.0, 1.0) * (1.0 - life);
    vec2 radial = vec2(cos(angle), sin(angle)) * sqrt(randoms.y);
    if (style == FIRE) {
        vec3 heat = mix(vec3(1.0, 0.72, 0.25), vec3(0.95, 0.2, 0.03), smoothstep(0.05, 0.6, life));
        vec3 at = vec3(radial * 0.2 * (1.0 - life * 0.8), life * life * (0.4 + 0.5 * randoms.z) + life * 0.2);
        return Particle(at, vec2(0.2, 0.3) * (1.0 - life * 0.7), heat, fade * 0.8, 0.75);
    }
    if (style == SMOKE) {
        vec3 at = vec3(radial * life * 0.35 + vec2(0.6, -0.5) * life * life, life * (1.4 + randoms.z));
        return Particle(at, vec2(0.13 + life * 0.45), vec3(0.72 + 0.2 * randoms.w), fade * 0.26, 0.0);
    }
    if (style == SPARKS) {
        vec3 at = vec3(radial * life * 0.9, life * (1.0 + 1.6 * randoms.z) - life * life * 1.7);
        return Particle(at, vec2(0.05), vec3(1.0, 0.75 - life * 0.4, 0.3), 2.0 * fade, 0.8);
    }
    if (style == MAGIC) {
        angle += life * 5.0;
        vec3 at = vec3(vec2(cos(angle), sin(angle)) * (0.25 + 0.3 * randoms.y) * (1.0 - life * 0.5), life * 1.5);
        float twinkle = 0.75 + 0.25 * sin(life * 40.0 + randoms.z * TAU);
        return Particle(at, vec2(0.05 + 0.07 * randoms.w), vec3(0.45, 0.8, 1.0), fade * 2.0 * twinkle, 0.8);
    }
    if (style == RAIN) {
        vec3 at = vec3(radial * in_place.w, 5.0 * (1.0 - life));
        return Particle(at, vec2(0.022, 0.32), vec3(0.85, 0.92, 1.0), min(life * 5.0, 1.0) * 0.7, 0.0);
    }
    float squash = length(to_ground[0]) / length(to_ground[1]);
    vec3 behind = vec3(-in_motion * life / RATES[WAKE], 0.0);
    return Particle(behind, (0.28 + life * 0.6) * vec2(1.0, squash), vec3(0.9, 0.97, 1.0), fade * float(number % 6 == 0) * 0.8, 0.0);
}

void main() {
    const int CORNERS[6] = int[](0, 1, 2, 2, 1, 3);
    int number = gl_VertexID / 6, style = int(in_style.x);
    bool is_burst = in_style.z >= 0.0;
    float cycles = is_burst ? min(in_style.z * 1.5, 1.0) * 0.999 : time * RATES[style] + float(number) / 24.0 + fract(in_style.y * 0.618);
    vec4 randoms = random((uint(in_style.y) * 24u + uint(number)) * 64u + (uint(cycles) & 63u));
    Particle it = particle(style, fract(cycles), randoms, number);

    float size = style == RAIN ? 1.0 : in_place.w;
    vec3 place = in_place.xyz + it.offset * size;
    set_floor(int(in_floor));
#ifdef FLOORS
    if (style == RAIN) { // it falls on the highest floor, and so stays out from under a roof
        set_floor(floor_under(vec3(place.xy, 1e4)));
        if (current_floor > 0) place.z = upper_tile(place.xy, current_floor).ground + it.offset.z;
    }
    it.opacity *= floor_opacity(style == RAIN ? place.xy : in_place.xy);
#endif
    vec3 pixel = project(place);
    offset = quad_corner(CORNERS[gl_VertexID % 6]) * 2.0 - 1.0;
    vec2 corner = offset * max(it.radius * size * tile_pixels * 1.2, 0.8);
    pixel += vec3(corner, style == WAKE ? corner.y + 0.05 * rise() : 0.4 * tile_pixels);
    gl_Position = it.opacity > 0.0 ? clip_position(pixel) : CULLED_POSITION;

    vec2 uv = light_uv(place.xy);
    float shown = fog_at(uv);
    vec3 own = in_color.r < 0.0 ? it.color : in_color.rgb;
    vec3 light = it.glow > 0.0 ? vec3(1.0) : light_at(uv, vec4(sunlight(), 1.0));
    color = vec4(own * light, 1.0 - it.glow) * min(it.opacity, 1.0) * in_color.a * shown;
    is_ring = float(style == WAKE);
}
#else
out vec4 output_color;

void main() {
    float inside = max(1.0 - dot(offset, offset), 0.0);
    output_color = color * mix(inside * inside, max(1.0 - abs(inside - 0.2) * 5.0, 0.0), is_ring);
}
#endif
