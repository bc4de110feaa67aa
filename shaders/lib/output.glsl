// A pass ends by calling `emit`. When picking, what is there is written in place of its colour.

const float NOTHING = 0.0, TILE = 1.0, WALL = 2.0, UNIT = 3.0, SCENERY = 4.0, BUILDING = 5.0;

#ifdef FRAGMENT
uniform vec2 cutaway; // `near` of the hero, then `near` of the cut's floor at the target's bottom row

out vec4 output_color;

// With CUTAWAY, leaves out what stands up from the ground in front of the hero.
void cut_away(float near) {
#ifdef CUTAWAY
    if (near > cutaway.x && near > cutaway.y - gl_FragCoord.y) discard;
#endif
}

// `which` is a tile's (x, y), or has a unit's or scenery's row as its x.
void emit(vec4 color, float kind, vec2 which, float near) {
#ifdef PICK
    if (color.a < 0.5 || kind == NOTHING) discard;
    output_color = vec4(kind, which, near);
#else
    output_color = color;
#endif
}
#endif
