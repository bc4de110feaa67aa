// A pass ends by calling `emit`. When picking, what is there is written in place of its colour.
#include "lib/floors.glsl"

const float NOTHING = 0.0, TILE = 1.0, WALL = 2.0, UNIT = 3.0, SCENERY = 4.0, BUILDING = 5.0, FEATURE = 6.0;

#ifdef FRAGMENT
uniform vec2 cutaway; // `near` of the hero, then `near` of the cut's floor at the target's bottom row

out vec4 output_color;

// With CUTAWAY, leaves out what stands up from the ground in front of the hero.
void cut_away(float near) {
#ifdef CUTAWAY
    if (near > cutaway.x && near > cutaway.y - gl_FragCoord.y) discard;
#endif
}

// Leaves out a share of the pixels of a floor that fades, by ordered dithering. That needs no
// sorting, and keeps the depth buffer true.
void fade_with_floor(float opacity) {
#if defined FLOORS && defined PICK
    if (opacity < 0.5) discard;
#elif defined FLOORS
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int mixed = pixel.x ^ pixel.y;
    int rank = (mixed & 1) << 3 | (pixel.y & 1) << 2 | mixed & 2 | (pixel.y & 2) >> 1;
    if (opacity * 16.0 <= float(rank)) discard;
#endif
}

// `which` is a tile's (x, y), or the low and high bits of the index of a sprite's record.
void emit(vec4 color, float kind, vec2 which, float near) {
#ifdef PICK
    if (color.a < 0.5 || kind == NOTHING) discard;
    output_color = vec4(kind + 8.0 * float(current_floor), which, near);
#else
    output_color = color;
#endif
}
#endif
