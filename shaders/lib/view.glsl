// The camera. A `place` is (x, y, z) in tiles, with x and y counted from `origin`.
// A `pixel` is (right, down, near) in the picture, where `near` is how far down its foot is.
// `near` grows toward the viewer, and is the same all the way up anything upright.

uniform vec2 origin;
uniform mat3 to_picture;
uniform vec3 origin_pixel;
uniform mat2 to_ground;
uniform vec3 clip_middle; // the pixel in the middle of clip space
uniform vec3 to_clip;
uniform float zoom;
uniform float tile_pixels; // the side of a square as large as a tile on screen
uniform bool flat_view;    // art as it is in its files: unlit and unfiltered
uniform float time;        // seconds; wraps to 0 at TIME_WRAP

const float TIME_WRAP = 4096.0;
const float TAU = 6.28318531;
const vec4 CULLED_POSITION = vec4(2.0, 2.0, 2.0, 1.0); // a position that is clipped

// A software rasteriser reads a uniform again for each pixel, and a `flat` varying once for many.
#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
#endif

// As smoothstep, but with constant edges it needs no division.
float fade_in(float low, float high, float value) {
    float share = clamp((value - low) * (1.0 / (high - low)), 0.0, 1.0);
    return share * share * (3.0 - 2.0 * share);
}

// From 1 at `low` to 0 at `high`.
float fade_out(float low, float high, float value) {
    return 1.0 - fade_in(low, high, value);
}

vec3 project(vec3 place) {
    return to_picture * place + origin_pixel;
}

// The (x, y) below the point that is `right` across and `near` deep.
vec2 foot_of(float right, float near) {
    return to_ground * (vec2(right, near) - origin_pixel.xy);
}

// Pixels up the screen for a tile of height.
float rise() {
    return -to_picture[2].y;
}

vec4 clip_position(vec3 pixel) {
    return vec4((pixel - clip_middle) * to_clip, 1.0);
}

// The factor and the offset that take `near` to its value in the depth buffer.
vec2 near_to_depth() {
    return vec2(to_clip.z, 1.0 - clip_middle.z * to_clip.z) * 0.5;
}

// The `near` of a value in the depth buffer. Where nothing is drawn, it is the ground at height 0.
float near_of(float depth, float down) {
    return depth == 1.0 ? down : (depth * 2.0 - 1.0) / to_clip.z + clip_middle.z;
}

// The four vertices of an instance, wound so that GL sees the front of a quad drawn upright.
vec2 quad_corner(int vertex) {
    return vec2(vertex >> 1, vertex & 1);
}
