// Particles. Each is a function of its style, its number and the time, so none is ever stored.
// PICTURES is for a frame in which some style has a sprite.
#include "lib/art.glsl"
#include "lib/light.glsl"

VARYING vec2 offset;     // from its middle, to 1 at its edge
flat VARYING vec4 color; // premultiplied, so that with little alpha it glows
flat VARYING float is_ring;
#ifdef PICTURES
VARYING vec2 texel;
flat VARYING vec4 filtering; // all 0 with no picture
#endif

#ifdef VERTEX
in vec4 in_place;  // x, y, z, size
in vec4 in_color;  // rgb, or negative for the style's own colour; then opacity
in vec4 in_motion; // tiles a second by which particles are left behind; seconds since it began
in vec4 in_batch;  // a random seed, the first particle, how many the emitter has, and 1 for a burst
in vec2 in_kind;   // the first row of its style, and its floor

uniform sampler2D styles;

const int BATCH = 24, MAX_KEYS = 16;

// render/passes/particles.py lays these out.
struct Style {
    vec2 speed, radius, height, wind;
    vec3 direction;
    float cycles; // lives in TIME_WRAP, which is a whole number
    float least_cosine, gravity, swirl, inward, stretch, spin, flicker, additive;
    bool is_ring, is_weather;
    int clip;
};

vec4 style_row(int index) {
    return row(styles, int(in_kind.x) + index);
}

Style read_style() {
    vec4 a = style_row(0), b = style_row(1), c = style_row(2), d = style_row(3), e = style_row(4), f = style_row(5);
    return Style(a.xy, a.zw, b.xy, b.zw, c.xyz, c.w, d.x, d.y, d.z, d.w, e.x, e.y, e.z, e.w, f.x > 0.0, f.y > 0.0, int(f.z));
}

// Returns the colour, for curve 0, or the size, for curve 1, at a share of a particle's life.
vec4 curve_at(int curve, float life) {
    float key = life * style_row(6)[curve];
    int first = 7 + curve * MAX_KEYS + int(key);
    return mix(style_row(first), style_row(first + int(fract(key) > 0.0)), fract(key));
}

vec4 random(uint seed) {
    uvec4 bits = (seed * 4u + uvec4(0u, 1u, 2u, 3u)) * 0x9E3779B1u;
    bits = (bits ^ bits >> 15u) * 0x85EBCA6Bu;
    return vec4((bits ^ bits >> 13u) >> 8u) / 16777216.0;
}

vec2 turned(vec2 point, float angle) {
    return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * point;
}

// A direction in the cone around the style's own, evenly spread.
vec3 launch_direction(Style style, vec2 randoms) {
    float cosine = mix(1.0, style.least_cosine, randoms.x);
    vec2 aside = turned(vec2(sqrt(max(1.0 - cosine * cosine, 0.0)), 0.0), randoms.y * TAU);
    vec3 one = normalize(cross(style.direction, abs(style.direction.z) < 0.9 ? vec3(0.0, 0.0, 1.0) : vec3(1.0, 0.0, 0.0)));
    return style.direction * cosine + one * aside.x + cross(style.direction, one) * aside.y;
}

// Where a particle is from its emitter, before that scales it.
vec3 flight(Style style, float age, float life, vec4 at_birth, vec4 in_flight) {
    vec2 radius = style.is_weather ? vec2(0.0, in_place.w) : style.radius;
    float distance = sqrt(mix(radius.x * radius.x, radius.y * radius.y, at_birth.y));
    vec3 at = vec3(turned(vec2(distance, 0.0), at_birth.x * TAU), mix(style.height.x, style.height.y, at_birth.z));
    at += launch_direction(style, in_flight.xy) * mix(style.speed.x, style.speed.y, in_flight.z) * age;
    at.xy = turned(at.xy, style.swirl * age) * (1.0 - style.inward * life);
    return at + vec3(style.wind, -style.gravity) * age * age / 2.0;
}

void main() {
    const int CORNERS[6] = int[](0, 1, 2, 2, 1, 3);
    Style style = read_style();
    float number = in_batch.y + float(gl_VertexID / 6), seconds = TIME_WRAP / style.cycles;
    bool is_burst = in_batch.w > 0.0;
    float cycles = is_burst ? min(in_motion.w / seconds, 0.999) : time / seconds + number / in_batch.z + fract(in_batch.x * 0.618);
    float life = fract(cycles), age = life * seconds;
    uint seed = ((uint(in_batch.x) * 131101u + uint(number)) * 81929u + uint(cycles) % uint(style.cycles)) * 2u;
    vec4 at_birth = random(seed), in_flight = random(seed + 1u);

    float scale = style.is_weather ? 1.0 : in_place.w;
    vec3 away = flight(style, age, life, at_birth, in_flight) * scale;
    vec3 place = in_place.xyz + away - in_motion.xyz * age;
    vec4 paint = curve_at(0, life);
    paint.a *= 1.0 - style.flicker * (0.5 + 0.5 * sin(age * 20.0 + at_birth.w * TAU));
    paint.a *= in_color.a * float(number < in_batch.z && (is_burst ? in_motion.w < seconds : age <= in_motion.w));
    set_floor(int(in_kind.y));
#ifdef FLOORS
    if (style.is_weather) { // it comes down on the highest floor, and so stays out from under a roof
        set_floor(floor_under(vec3(place.xy, 1e4)));
        if (current_floor > 0) place.z = upper_tile(place.xy, current_floor).ground + away.z;
    }
    paint.a *= floor_opacity(style.is_weather ? place.xy : in_place.xy);
#endif

    vec2 corner = quad_corner(CORNERS[gl_VertexID % 6]);
    float squash = style.is_ring ? length(to_ground[0]) / length(to_ground[1]) : 1.0;
    vec2 radius = curve_at(1, life).x / 2.0 * scale * tile_pixels * vec2(1.0, style.stretch * squash);
    offset = corner * 2.0 - 1.0;
    vec2 pixels = offset * max(radius, 0.8);
#ifdef PICTURES
    filtering = vec4(0.0);
    texel = vec2(0.0);
    if (style.clip >= 0) { // its width is that of its first frame, whose middle is its place
        Clip clip = clip_at(style.clip);
        vec4 first = picture_at(clip.first, zoom).box;
        vec2 stretch = 2.0 * radius / max(first.z, 0.001);
        Picture picture = picture_at(clip.first + frame_of(clip, age, front), zoom * max(stretch.x, 0.001));
        pixels = (picture.box.xy + picture.box.zw * corner - first.xy - first.zw / 2.0) * stretch;
        texel = picture.texels.xy + picture.texels.zw * corner;
        filtering = filtering_of(picture);
    }
#endif
    if (style.spin > 0.0) pixels = turned(pixels, (in_flight.w * 2.0 - 1.0) * style.spin * age + at_birth.w * TAU);
    // It counts as near enough that the ground under its lower edge does not cut it.
    float nearer = style.is_ring ? pixels.y + 0.05 * rise() : max(0.4 * tile_pixels, radius.y);
    gl_Position = paint.a > 0.0 ? clip_position(project(place) + vec3(pixels, nearer)) : CULLED_POSITION;

    vec2 uv = light_uv(place.xy);
    vec3 light = mix(light_at(uv, vec4(sunlight(), 1.0)), vec3(1.0), min(style.additive * 2.0, 1.0));
    color = vec4((in_color.r < 0.0 ? paint.rgb : in_color.rgb) * light, 1.0 - style.additive) * paint.a * fog_at(uv);
    is_ring = float(style.is_ring);
}
#else
out vec4 output_color;

void main() {
    float inside = clamp(1.0 - dot(offset, offset), 0.0, 1.0);
    vec4 shape = vec4(mix(inside * inside, clamp(1.0 - abs(inside - 0.2) * 5.0, 0.0, 1.0), is_ring));
#ifdef PICTURES
    vec4 art = sample_atlas(texel, filtering);
    if (filtering.x > 0.0) shape = art;
#endif
    output_color = color * shape;
}
#endif
