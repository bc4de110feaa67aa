// A game's own effect on units. To change it, put a file of this name in the game's shader folder,
// and name the columns that feed it in `renderer.effect_columns`. This one is a dissolve.

// `color` is premultiplied and lit. `at` is the point on the art, in tiles right and up from the
// unit's feet. `values` are the unit's numbers in those columns, and are never all 0.
vec4 sprite_effect(vec4 color, vec2 at, vec3 values) {
    float pattern = sin(at.x * 31.0 + 2.0 * sin(at.y * 17.0)) * sin(at.y * 27.0 + 2.0 * sin(at.x * 13.0));
    float left = 0.5 + 0.28 * pattern + 0.2 * clamp(1.0 - at.y * 1.5, -1.0, 1.0) - values.x;
    vec4 ember = vec4(1.0, 0.55, 0.12, 1.0) * smoothstep(0.5, 0.9, color.a);
    return mix(ember, color, smoothstep(0.03, 0.1, left)) * step(0.0, left);
}
