// Reading the light that light.glsl worked out.
// Where it is the same all over the view, a vertex reads it and pixels are spared the look-up.

uniform sampler2D light_map;
uniform vec3 light_placement; // the view's origin in the light map's tiles, and its scale
uniform vec3 light_extent;    // the least coordinate that was drawn, and the greatest x and y

vec3 light_at(vec2 place) {
    vec2 uv = (place + light_placement.xy) * light_placement.z;
    return textureLod(light_map, clamp(uv, light_extent.xx, light_extent.yz), 0.0).rgb;
}

#ifdef VARIED_LIGHT
vec3 vertex_light(vec2 place) { return vec3(1.0); }
vec3 pixel_light(vec2 place) { return light_at(place); }
#else
vec3 vertex_light(vec2 place) { return light_at(place); }
vec3 pixel_light(vec2 place) { return vec3(1.0); }
#endif
