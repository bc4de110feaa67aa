// Water, lava, acid and a game's own fluids: one plane, styled by a FluidStyle.
// MOLTEN adds what water lacks: a crust, bubbles and a glow.
#include "lib/art.glsl"
#include "lib/light.glsl"
#include "lib/output.glsl"
#include "lib/quad.glsl"

const float PATTERN_TILES = 8.0; // divides the steps in which `origin` moves, so patterns stay put
const float OPEN_SEA_TILES = 3.0; // with no ground under it, it fades into the background this near the map's edge

VARYING vec4 surface;        // place, `near`, and the fluid's depth there
VARYING vec2 from_middle;    // of the map, in OPEN_SEA_TILES
flat VARYING vec2 half_size; // of the map, or more if it does not fade
VARYING vec2 light_coord;
VARYING vec4 light;
flat VARYING vec4 backdrop;  // the background, premultiplied
flat VARYING vec4 shallow;   // colour, clarity
flat VARYING vec4 deep;      // colour, glow
flat VARYING vec4 highlight; // colour, phase from 0 to 1
flat VARYING vec4 style;     // crust, bubbles, the opacity of its floor, and how much detail shows

#ifdef VERTEX
uniform sampler2D fluids;
uniform vec2 map_size;
uniform vec4 background;

void main() {
    set_floor(drawn_floor);
    Corner corner = current_corner();
    // A top's heights are those of the bed below it.
    vec3 place = vec3(corner.place.xy, corner.is_face ? corner.place.z : fluid_level(corner.place.z));
    vec3 pixel = project(place);

    int first = 4 * (in_material.x - 1);
    shallow = row(fluids, first);
    deep = row(fluids, first + 1);
    highlight = row(fluids, first + 2);
    float detail = fade_in(3.0, 14.0, tile_pixels); // fine patterns would sparkle from afar
    style = vec4(row(fluids, first + 3).xy, floor_opacity(own_tile(corner)), detail);
    gl_Position = style.z > 0.0 ? clip_position(pixel) : CULLED_POSITION;
    // A whole number of cycles in TIME_WRAP, so that the wrap does not show.
    highlight.a = fract(time / TIME_WRAP * roundEven(highlight.a * 64.0));
    float depth = current_floor == 0 ? place.z - corner.place.z : 0.3;
    surface = vec4(place.xy, pixel.z, corner.is_face ? 1.0 : depth);
    bool has_ground = (in_material.y >> 2) == 0;
    from_middle = (place.xy + origin - map_size / 2.0) / OPEN_SEA_TILES;
    half_size = map_size / 2.0 / OPEN_SEA_TILES + (has_ground ? 2.0 : 0.0);
    backdrop = vec4(background.rgb, 1.0) * background.a;
    light_coord = light_uv(place.xy);
    light = vertex_light(light_coord, vec4(sunlight(), 1.0) * (corner.is_face ? 0.7 * pit_darkening(place.z) : 1.0));
}
#else
uniform sampler2D noise; // broad waves, fine waves, distances to a Voronoi border and centre

void main() {
    set_floor(drawn_floor);
    float phase = highlight.a, depth = surface.w, detail = style.w;
    vec2 uv = surface.xy * (1.0 / PATTERN_TILES);
    vec4 slow = texture(noise, uv + phase * vec2(1.0, 2.0));
    vec4 quick = texture(noise, uv * 2.0 + (slow.rg - 0.5) * 0.06 - phase * vec2(2.0, 1.0));

    float turbidity = clamp(depth * 1.3 + (slow.r - 0.5) * 0.5, 0.0, 1.0);
    vec3 color = mix(shallow.rgb, deep.rgb, turbidity);
    float waves = (slow.g + quick.g - 1.0) * detail;
    color *= 1.0 + waves * 0.22;
    // Thin crests, where two trains of waves cancel, in patches that drift.
    float glint = fade_out(0.0, 0.05, abs(slow.g - quick.g)) * fade_in(0.05, 0.3, waves) * 0.6;
    float shore = fade_out(0.015, 0.07, depth + waves * 0.07) * 0.75;

    float bright = max(glint, shore);
    vec3 lighting = pixel_light(light_coord, light).rgb;
#ifdef MOLTEN
    float plates = mix(0.6, slow.b * 0.8 + (slow.r - 0.42) * 2.2 + (quick.g - 0.5) * 0.5, detail);
    vec3 molten = mix(highlight.rgb, shallow.rgb, fade_in(-0.35, 0.25, plates));
    molten = mix(molten, deep.rgb * (0.6 + quick.g), fade_in(0.2, 0.85, plates + shore) * fade_in(0.0, 0.22, quick.b + 0.04));

    float swell = fract(phase * 48.0 + slow.r * 3.0);
    float bubble = fade_out(0.02, 0.06, abs(quick.a - swell * 0.3)) * (1.0 - swell) * detail;
    bright = max(bright, bubble * style.y);
    color = mix(mix(color, highlight.rgb, bright), molten, style.x);
    float shown = 1.0;
#ifdef VARIED_LIGHT
    shown = fog_at(light_coord);
#endif
    lighting = mix(lighting, vec3(shown), deep.a);
#else
    color = mix(color, highlight.rgb, bright);
#endif
    color *= lighting;
    float opacity = max(1.0 - shallow.a * 0.5 * fade_out(0.0, 0.4, depth), bright);
    vec2 inside = clamp(half_size - abs(from_middle), 0.0, 1.0);
    vec4 beyond = vec4(backdrop.rgb * float(lighting.b > 0.0), backdrop.a); // black if unexplored
    emit(mix(beyond, vec4(color, 1.0) * (opacity * style.z), inside.x * inside.y), TILE, origin + floor(surface.xy), surface.z);
}
#endif
