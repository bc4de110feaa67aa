// For a game's own passes: where the things that have been drawn so far are, and the light there.
// A `uv` runs from (0, 0) at the bottom left of what is being drawn to (1, 1).
#include "lib/light.glsl"
#include "lib/view.glsl"

uniform sampler2D scene_depth;
uniform vec4 crop; // (left, top, right, bottom): the pixels of the picture that are being drawn

// Where (x, y, z) on the map is on screen, for `gl_Position`.
vec4 map_to_clip(vec3 position) {
    return clip_position(project(vec3(position.xy - origin, position.z)));
}

// A colour under the light of the sky and of lamps at (x, y), and dimmed by fog of war.
vec3 apply_light(vec3 color, vec2 position) {
    return lit(color, with_desaturation(light_at(light_uv(position - origin), vec4(sunlight(), 1.0))));
}

// Whether nothing solid is there. Units and flat ready-drawn tiles have no depth.
bool scene_is_empty(vec2 uv) {
    return textureLod(scene_depth, uv, 0.0).r == 1.0;
}

// The (x, y, z) on the map that shows at `uv`. Where it is empty, that is the ground at height 0.
vec3 scene_position(vec2 uv) {
    vec2 pixel = mix(crop.xw, crop.zy, uv);
    float near = near_of(textureLod(scene_depth, uv, 0.0).r, pixel.y);
    return vec3(foot_of(pixel.x, near) + origin, (near - pixel.y) / rise());
}

#ifdef FRAGMENT
// The `uv` of this fragment.
vec2 scene_uv() {
    return gl_FragCoord.xy / (crop.zw - crop.xy);
}
#endif
