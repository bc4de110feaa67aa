// Everything on the canvas is a parallelogram, in pixels. render/canvas/quads.py makes them.
// Defines: PICTURES samples the atlas, EDGES draws smooth edges, DECORATED adds borders, blur and
// gradients to those, and CLIPS clips. POINTS draws small squares and discs as one point each.

#if defined POINTS && !defined EDGES
#define EDGES
#endif

#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
#endif

#ifndef DECORATED
flat
#endif
VARYING vec4 fill; // premultiplied
#ifdef PICTURES
VARYING vec2 texel;
#endif
#ifdef EDGES
#ifdef POINTS
flat VARYING vec2 middle; // in window coordinates
#else
VARYING vec2 from_middle;
#endif
flat VARYING vec4 shape; // half the size within the round corners, their radius, the sharpness
#ifdef PICTURES
flat VARYING vec4 texel_bounds;
#endif
#endif
#ifdef DECORATED
flat VARYING vec4 border_color;
flat VARYING vec2 border; // its width, and 1 / softness
#endif
#ifdef CLIPS
flat VARYING vec4 clip;
#endif

#ifdef VERTEX
in vec2 in_corner;
in vec4 in_sides;
in vec4 in_style;
in uvec4 in_texels;
in uvec3 in_colors;
in ivec4 in_clip;

uniform vec2 picture_size;

vec4 unpacked(uint color) {
    vec4 channels = vec4(uvec4(color, color >> 8, color >> 16, color >> 24) & 255u) / 255.0;
    return vec4(channels.rgb * channels.a, channels.a);
}

// Soft edges cut a shape out of whatever covers it. A small or thin shape is cheaper in one triangle
// than in two, which would both shade the blocks of pixels along their diagonal.
// Returns this vertex's offset from the middle of a box that is grown by `radius`.
vec2 covering_vertex(vec2 box, float radius, vec2 uv, bool is_soft) {
    vec2 reach = box + radius;
    vec2 normal = normalize(vec2(reach.y, reach.x + 0.73 * reach.y)); // 60° for a circle
    float side = dot(box, normal) + radius;
    float apex = side / normal.x, base = (side + reach.x * normal.x) / normal.y;
    float waste = (reach.x + apex) * base - 4.0 * reach.x * reach.y;
    if (!(is_soft && waste < 8.0 * (reach.x + reach.y))) return (2.0 * uv - 1.0) * reach;
    return uv.x > 0.0 ? vec2(apex, 0.0) : vec2(-reach.x, (2.0 * uv.y - 1.0) * base);
}

void main() {
    vec2 uv = vec2(gl_VertexID >> 1, gl_VertexID & 1);
    vec4 texels = vec4(in_texels);
#ifdef EDGES
    // Sizes are measured at right angles to the edges, so that slanted edges are equally soft.
    float area = abs(in_sides.x * in_sides.w - in_sides.y * in_sides.z);
    vec2 size = area / max(vec2(length(in_sides.zw), length(in_sides.xy)), 1e-6);
    float radius = min(in_style.x, min(size.x, size.y) / 2.0);
    shape = vec4(size / 2.0 - radius, radius, max(in_style.w, 1.0));
    // The margin is a hair narrow, to leave out pixels on its very edge, which would be clear.
    float margin = max(in_style.z - 0.01, 0.0) / 2.0;
#ifdef POINTS
    uv = vec2(0.5);
#else
    from_middle = covering_vertex(shape.xy, radius + margin, uv, margin > 0.0);
    uv = area > 0.0 ? from_middle / size + 0.5 : vec2(0.0);
#endif
#ifdef PICTURES
    texel_bounds = texels.xyxy + vec4(0.5, 0.5, max(texels.zw - 0.5, 0.5));
#endif
#endif
#ifdef DECORATED
    border_color = unpacked(in_colors.z);
    border = vec2(in_style.y > 0.0 ? in_style.y : -1e6, 1.0 / max(in_style.z, 1.0));
#endif
#ifdef PICTURES
    texel = texels.xy + texels.zw * uv;
#endif
#ifdef CLIPS
    clip = vec4(in_clip.x, picture_size.y - in_clip.w, in_clip.z, picture_size.y - in_clip.y);
#endif
    fill = mix(unpacked(in_colors.x), unpacked(in_colors.y), uv.y);
    vec2 pixel = in_corner + in_sides.xy * uv.x + in_sides.zw * uv.y;
#ifdef POINTS
    middle = vec2(pixel.x, picture_size.y - pixel.y);
    // A point is put on whole pixels, as drivers round the rest in different ways. GL clips it by
    // its centre, so one that only reaches into the picture is moved further in.
    float side = gl_PointSize = max(ceil(size.x + 2.0 * margin), 1.0);
    vec2 first = floor(pixel - size / 2.0 - margin + 0.5);
    float overhang = floor((side - 1.0) / 2.0);
    vec2 moved = clamp(first, vec2(-overhang), picture_size - side + overhang);
    bool is_shown = area > 0.0 && all(lessThan(abs(moved - first), vec2(side)));
    pixel = is_shown ? moved + side / 2.0 : -picture_size - side;
#endif
    gl_Position = vec4((pixel / picture_size - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}
#else
uniform sampler2D sheet;
uniform float sheet_scale;

out vec4 color;

void main() {
    color = fill;
#if defined PICTURES && defined EDGES
    vec2 seam = floor(texel + 0.5);
    vec2 sharpened = seam + clamp((texel - seam) * shape.w, -0.5, 0.5);
    color *= textureLod(sheet, clamp(sharpened, texel_bounds.xy, texel_bounds.zw) * sheet_scale, 0.0);
#elif defined PICTURES
    color *= texelFetch(sheet, ivec2(texel), 0); // only glyphs, which lie on whole pixels
#endif
#ifdef POINTS
    vec2 from_middle = gl_FragCoord.xy - middle;
#endif
#ifdef EDGES
    vec2 beyond = abs(from_middle) - shape.xy;
    float depth = shape.z - length(max(beyond, 0.0)) - min(max(beyond.x, beyond.y), 0.0);
#ifdef DECORATED
    float cover = clamp(depth * border.y + 0.5, 0.0, 1.0);
    cover = border.y < 1.0 ? cover * cover * (3.0 - 2.0 * cover) : cover;
    float inner = min(clamp(depth - border.x + 0.5, 0.0, 1.0), cover);
    color = color * inner + border_color * (cover - inner);
#else
    color *= clamp(depth + 0.5, 0.0, 1.0);
#endif
#endif
#ifdef CLIPS
    vec2 inside = step(clip.xy, gl_FragCoord.xy) * step(gl_FragCoord.xy, clip.zw);
    color *= inside.x * inside.y;
#endif
}
#endif
