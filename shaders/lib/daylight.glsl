// The colour of the light through the day: the sky's, and the sun's or the moon's.

uniform float hour;
uniform vec4 sun; // the direction to the sun or the moon, then its strength from 0 to 1

const vec3 NOON = vec3(1.0);
const vec3 NIGHT = vec3(38.0, 48.0, 80.0) / 128.0;
const vec3 DAWN = vec3(1.04, 0.86, 0.82);
const vec3 DUSK = vec3(1.14, 0.84, 0.66);

// All the light on level, open ground.
vec3 daylight() {
    float from_noon = abs(hour - 12.0);
    vec3 light = mix(hour < 12.0 ? DAWN : DUSK, NIGHT, smoothstep(5.8, 7.5, from_noon));
    return mix(NOON, light, smoothstep(3.5, 5.8, from_noon));
}

// The part of daylight that reaches a shadow. It is rounded to 128ths, as the light map stores it.
vec3 skylight() {
    vec3 light = daylight();
    vec3 shadow = mix(light, vec3(light.b), 0.45) * vec3(0.54, 0.61, 0.82);
    return floor(mix(light, min(shadow, light * 0.86), sun.w) * 128.0 + 0.01) / 128.0;
}

vec3 sunlight() {
    return daylight() - skylight();
}
