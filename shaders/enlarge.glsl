// Shows a picture of a fixed resolution in the window, with square pixels.

#ifdef VERTEX
out vec2 uv;

void main() {
    uv = vec2(gl_VertexID >> 1, gl_VertexID & 1);
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D picture;

in vec2 uv;
out vec4 color;

void main() {
    color = texelFetch(picture, ivec2(uv * vec2(textureSize(picture, 0))), 0);
}
#endif
