// A pass ends by calling `emit`. When picking, what is there is written in place of its colour.

const float TILE = 1.0, WALL = 2.0, SCENERY = 3.0, UNIT = 4.0;

#ifdef FRAGMENT
out vec4 output_color;

// `which` is a tile's (x, y), or has a unit's or scenery's row as its x.
void emit(vec4 color, float kind, vec2 which, float near) {
#ifdef PICK
    if (color.a < 0.5) discard;
    output_color = vec4(kind, which, near);
#else
    output_color = color;
#endif
}
#endif
