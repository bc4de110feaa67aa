// Looking pictures up in the atlas. render/gpu/assets.py lays out the tables.
#include "lib/view.glsl"

uniform sampler2DArray atlas;
uniform vec2 page_size;
uniform vec2 page_scale; // 1 / page_size
uniform sampler2D pictures;
uniform sampler2D clips;
uniform float front;     // the heading that looks at the viewer

const int LEVELS = 14, OUTLINED_LEVELS = 3;
const int PICTURE_ROWS = 2 + LEVELS + 2 * OUTLINED_LEVELS;

vec4 row(sampler2D table, int index) {
    return texelFetch(table, ivec2(index & 1023, index >> 10), 0);
}

struct Picture {
    vec4 box;        // left, top, width and height in pixels from its pivot
    vec4 texels;     // left, top, width and height in its page, of the level that suits the zoom
    float page;
    float sharpness; // 1 filters smoothly; more narrows the blend between texels
    float hard_from; // from this share of its height down, it meets its neighbours edge to edge
    int outline;     // the first of the two rows that hold its tight quad, or -1
};

// `scale` is pixels on screen for each unit of the picture's own size.
Picture picture_at(int first_row, float scale) {
    vec4 params = row(pictures, first_row + 1);
    float texels_per_pixel = params.x / scale;
    int level = flat_view ? 0 : clamp(int(log2(texels_per_pixel) + 0.5), 0, LEVELS - 1);
    vec4 texels = row(pictures, first_row + 2 + level);
    float page = floor(texels.y / page_size.y);
    texels.y -= page * page_size.y;
    float sharpness = flat_view ? 1e4 : max(params.y / texels_per_pixel, 1.0);
    int outline = level < OUTLINED_LEVELS ? first_row + 2 + LEVELS + 2 * level : -1;
    return Picture(row(pictures, first_row) * zoom, texels, page, sharpness, params.z, outline);
}

// A corner of the quad that hugs what is drawn, from (0, 0) to (1, 1) of the picture or beyond.
vec2 outline_corner(Picture picture, int vertex) {
    vec4 two = row(pictures, max(picture.outline, 0) + (vertex >> 1));
    return picture.outline < 0 ? quad_corner(vertex) : (vertex & 1) == 0 ? two.xy : two.zw;
}

struct Clip {
    int first;   // its first row of `pictures`
    int glow;    // the first rows of its glow and normal maps, or -1
    int normals;
    vec3 frames; // frame count, facing count, frames per second
    bool loops;
    bool has_team_color;
    bool glows_at_night;
    bool has_baked_sun; // its pictures are shaded by the sun at noon
    float sway;
    bool is_model;
};

Clip clip_at(int number) {
    vec4 frames = row(clips, 2 * number), rest = row(clips, 2 * number + 1);
    bvec4 params = notEqual(ivec4(int(rest.x)) & ivec4(1, 2, 4, 8), ivec4(0));
    return Clip(int(frames.x), int(rest.z), int(rest.w), frames.yzw, params.x, params.y, params.z, params.w, rest.y, rest.x >= 16.0);
}

// Returns the offset, in rows from a clip's first, of its frame at `age` seconds and `heading`.
int frame_of(Clip clip, float age, float heading) {
    // In floats, since a software rasteriser divides integers one at a time.
    float count = clip.frames.x, shown = floor(max(age, 0.0) * clip.frames.z + 0.001);
    float frame = clip.loops ? shown - count * floor((shown + 0.5) / count) : min(shown, count - 1.0);
    float facing = floor(fract((heading - front) / TAU) * clip.frames.y + 0.51);
    return int((facing < clip.frames.y ? facing : 0.0) * count + frame) * PICTURE_ROWS;
}

// What `sample_atlas` needs besides the texel.
vec4 filtering_of(Picture picture) {
    return vec4(page_scale, picture.page, picture.sharpness);
}

// Returns a premultiplied colour. Magnified pixel art keeps square texels, with one pixel of blend
// between them. SMOOTH assumes that there is no pixel art, and ALIGNED that texels land on pixels.
vec4 sample_atlas(vec2 texel, vec4 filtering) {
#if !defined SMOOTH && !defined ALIGNED
    vec2 seam = floor(texel + 0.5);
    texel = seam + clamp((texel - seam) * filtering.w, -0.5, 0.5);
#endif
    return texture(atlas, vec3(texel * filtering.xy, filtering.z));
}
